// The options of every span of one sentence, and the future cost of what is left to translate.
#pragma once

#include <bit>
#include <compare>

#include "options.hpp"

namespace umtkit {

// The source words that are translated. The distortion limit keeps covered words near the first gap, so one
// 64-bit mask is enough for a sentence of any length.
struct Coverage {
  static constexpr int kWindow = 63;

  std::int32_t gap = 0;     // the first word not covered
  std::uint64_t ahead = 0;  // bit i: word gap + i is covered

  // The first covered word after `word`, which is in the window. The largest int means that there is none.
  int next_covered(int word) const {
    const std::uint64_t rest = ahead >> (word - gap);
    return rest == 0 ? std::numeric_limits<int>::max() : word + std::countr_zero(rest);
  }

  Coverage with(int start, int end) const {
    if (start > gap) return {gap, ahead | ((std::uint64_t{1} << (end - start)) - 1) << (start - gap)};
    const std::uint64_t rest = end - gap > kWindow ? 0 : ahead >> (end - gap);
    const int run = std::countr_one(rest);
    return {end + run, rest >> run};
  }

  auto operator<=>(const Coverage&) const = default;
};

class Chart {
 public:
  // `widest_gap` is the longest run of uncovered words that can have a covered word after it.
  void fill(Words sentence, OptionCache& cache, int longest_source, int widest_gap);

  const OptionList& options(int start, int end) const { return cells_[index(start, end)].list; }
  std::size_t index(int start, int end) const { return std::size_t(start) * width_ + (end - start - 1); }
  int last_end(int start) const { return last_end_[start]; }  // of the spans from there that have options
  float future(Coverage coverage) const;

 private:
  struct Cell {
    OptionList list;
    float best;
  };

  int width_ = 0;
  std::vector<Cell> cells_;
  std::vector<float> to_end_;
  std::vector<int> last_end_;
};

}  // namespace umtkit
