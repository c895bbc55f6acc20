#pragma once

#include <algorithm>
#include <vector>

namespace redcause {

template <class T>
void sort_without_repeats(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace redcause
