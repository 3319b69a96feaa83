#include "chart.hpp"

#include <algorithm>
#include <limits>

namespace umtkit {

void Chart::fill(Words sentence, OptionCache& cache, int longest_source, int widest_gap) {
  constexpr float kLowest = -std::numeric_limits<float>::infinity();
  const int length = static_cast<int>(sentence.size());
  width_ = std::max(longest_source, widest_gap);
  cells_.assign(sentence.size() * width_, {{}, kLowest});
  to_end_.assign(length + 1, kLowest);
  to_end_[length] = 0;
  last_end_.resize(length);

  // The best translation of a span is a first phrase followed by the best translation of the rest.
  for (int start = length - 1; start >= 0; --start) {
    const int last = std::min(length, start + width_);
    for (int split = start + 1; split <= std::min(length, start + longest_source); ++split) {
      Cell& cell = cells_[index(start, split)];
      cell.list = cache.options(sentence.subspan(start, split - start));
      if (cell.list.options.empty()) continue;
      last_end_[start] = split;
      for (const Option& option : cell.list.options) prefetch_at(&option);
      prefetch_at(cell.list.options[0].steps.data());
      const float first = cell.list.options[0].estimate;
      to_end_[start] = std::max(to_end_[start], first + to_end_[split]);
      for (int end = split; end <= last; ++end) {
        float& best = cells_[index(start, end)].best;
        best = std::max(best, first + (end > split ? cells_[index(split, end)].best : 0));
      }
    }
  }
}

float Chart::future(Coverage coverage) const {
  float total = 0;
  auto [start, ahead] = coverage;
  while (ahead != 0) {
    const int open = std::countr_zero(ahead), covered = std::countr_one(ahead >> open);
    total += cells_[index(start, start + open)].best;
    start += open + covered;
    ahead = ahead >> open >> covered;
  }
  return total + to_end_[start];
}

}  // namespace umtkit
