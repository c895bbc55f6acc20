#pragma once

#include <memory>
#include <mutex>

namespace redcause {

/// An immutable value that any thread may read or replace.
/// g++ 12's std::atomic<std::shared_ptr> would do, but that its reads unlock with no ordering, which is a race.
template <class T>
class Latest {
public:
  explicit Latest(std::shared_ptr<const T> value = {}) : m_value{std::move(value)} {}

  [[nodiscard]] std::shared_ptr<const T> load() const {
    const std::lock_guard lock{m_mutex};
    return m_value;
  }

  void store(std::shared_ptr<const T> value) {
    const std::lock_guard lock{m_mutex};
    m_value.swap(value);
  }

private:
  mutable std::mutex m_mutex;
  std::shared_ptr<const T> m_value;
};

}  // namespace redcause
