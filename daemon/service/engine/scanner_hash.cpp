#include "service/engine/scanner_hash.hpp"

#include "embedded_scanner.hpp"

namespace redcause {

Hash scanner_hash(Hash patterns) {
  static const auto scanner = hash_of(embedded_scanner().front().bytes);
  return hash_of(patterns, scanner);
}

}  // namespace redcause
