#pragma once

#include <unordered_map>
#include <vector>

#include "scan/extract/reading.hpp"

namespace redcause {

/// The stretches of a step that belong to a named task, target or environment. Its tool says only later, often in a
/// summary, whether what failed in them counts.
class Regions {
public:
  struct Lines {
    LineNumber first = 0;
    LineNumber last = 0;
  };

  /// Ends the open region of the marker's tool and stream, and starts one if the marker has a subject.
  void mark(const Reading& marker);
  /// Removes and returns the regions that the marker's subject names, in order.
  std::vector<Lines> take(const Reading& marker);
  void clear();

private:
  std::unordered_map<Hash, std::vector<Lines>> m_by_name;
  std::unordered_map<Hash, Hash> m_open;  // For each tool and stream, the name of the region that has not ended.
  std::size_t m_count = 0;
};

}  // namespace redcause
