#include "service/engine/scan_label.hpp"

#include "embedded_scanner.hpp"

namespace redcause {

Hash scan_label(Hash patterns) {
  static const auto scanner = hash_of(embedded_scanner().front().bytes);
  return hash_of(patterns, scanner);
}

}  // namespace redcause
