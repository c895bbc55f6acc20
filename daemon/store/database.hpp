// A thin layer over SQLite: cached statements, typed binding and transactions. Errors are exceptions.
#pragma once

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace redcause {

class StoreError : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Bytes to bind as a BLOB. They must outlive the query.
struct Blob {
  std::string_view bytes;

  template <class T>
  static Blob of(const std::vector<T>& items) {
    static_assert(std::has_unique_object_representations_v<T>);
    return {{reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)}};
  }
};

class Database;

/// A query's rows. Views last until the next row.
class Rows {
public:
  Rows(Database& database, std::string_view sql);
  Rows(Rows&& other) noexcept;
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  Rows& operator=(Rows&&) = delete;
  ~Rows();

  bool next();

  /// Reads the row's next columns, in order.
  template <class... Ts>
  void read(Ts&... to) {
    (take(to), ...);
  }

  /// Moves to the next row and reads it.
  template <class... Ts>
  bool next(Ts&... to) {
    if (!next()) return false;
    read(to...);
    return true;
  }

private:
  friend class Database;

  void bind(std::int64_t value);
  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(std::nullopt_t /*null*/);
  template <class T>
    requires std::is_enum_v<T> || std::is_integral_v<T>
  void bind(T value) {
    bind(static_cast<std::int64_t>(value));
  }
  template <class T>
  void bind(const std::optional<T>& value) {
    value ? bind(*value) : bind(std::nullopt);
  }

  void take(std::int64_t& to);
  void take(std::string_view& to);
  void take(std::string& to) {
    std::string_view text;
    take(text);
    to = text;
  }
  template <class T>
    requires std::is_enum_v<T> || std::is_integral_v<T>
  void take(T& to) {
    std::int64_t value = 0;
    take(value);
    to = static_cast<T>(value);
  }
  template <class T>
  void take(std::optional<T>& to) {
    to.reset();
    if (!skip_null()) take(to.emplace());
  }
  template <class T>
  void take(std::vector<T>& to) {
    std::string_view bytes;
    take(bytes);
    to.resize(bytes.size() / sizeof(T));
    if (!to.empty()) std::memcpy(to.data(), bytes.data(), to.size() * sizeof(T));  // NOLINT(*-stringview-data-usage)
  }
  bool skip_null();

  Database& m_database;
  std::vector<sqlite3_stmt*>* m_idle;
  sqlite3_stmt* m_statement = nullptr;
  int m_parameter = 0;
  int m_column = 0;
};

/// One connection, for one thread at a time.
class Database {
public:
  enum class Mode : std::uint8_t { read, write };

  /// Use `open_for_reading` and `open_for_writing`, which also check the schema.
  Database(const std::filesystem::path& path, Mode mode);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  template <class... Args>
  Rows query(std::string_view sql, const Args&... args) {
    Rows rows{*this, sql};
    (rows.bind(args), ...);
    return rows;
  }

  template <class... Args>
  void run(std::string_view sql, const Args&... args) {
    query(sql, args...).next();
  }

  /// The first column of the first row, unless there is none or it is null.
  template <class T, class... Args>
  std::optional<T> value(std::string_view sql, const Args&... args) {
    std::optional<T> result;
    query(sql, args...).next(result);
    return result;
  }

  /// The first column of every row.
  template <class T, class... Args>
  std::vector<T> column(std::string_view sql, const Args&... args) {
    std::vector<T> result;
    auto rows = query(sql, args...);
    for (T item{}; rows.next(item);) result.push_back(std::move(item));
    return result;
  }

  /// Runs several statements.
  void script(const std::string& sql);
  [[nodiscard]] std::int64_t last_key() const;
  [[nodiscard]] std::int64_t changes() const;
  [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
  [[nodiscard]] sqlite3* handle() const { return m_connection.get(); }

private:
  friend class Rows;
  struct Close {
    void operator()(sqlite3* connection) const;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  [[noreturn]] void fail() const;

  std::filesystem::path m_path;
  std::unique_ptr<sqlite3, Close> m_connection;
  std::unordered_map<std::string, std::vector<sqlite3_stmt*>, TextHash, std::equal_to<>> m_idle;
};

/// Rolls back unless committed. On a reading connection it gives one consistent view.
class Transaction {
public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

private:
  Database& m_database;
};

}  // namespace redcause
