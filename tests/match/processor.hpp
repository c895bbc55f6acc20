#pragma once

#include <utility>

#include "scan/match/byte_search.hpp"

namespace redcause::test {

/// While it lives, and unless `wide`, the code for processors without AVX-512 runs.
class Processor {
public:
  explicit Processor(bool wide) : m_had{std::exchange(use_wide_vectors, use_wide_vectors && wide)} {}
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  ~Processor() { use_wide_vectors = m_had; }

private:
  bool m_had;
};

}  // namespace redcause::test
