// The options of every span of one sentence, and the future cost of what is left to translate.
#pragma once

#include <bit>
#include <compare>

#include "options.hpp"

namespace umtkit {

// The distortion limit keeps all covered words near the first gap, so a sentence of any length needs one
// mask.
struct Coverage {
  static constexpr int kWindow = 63;

  std::int32_t gap = 0;     // the first word not covered
  std::uint64_t ahead = 0;  // bit i: word gap + i is covered

  bool covers(int word) const { return word - gap <= kWindow && (ahead >> (word - gap) & 1); }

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
  // `widest_gap` bounds the uncovered runs that have covered words after them.
  void fill(Words sentence, OptionCache& cache, int longest_source, int widest_gap);

  const OptionList& options(int start, int end) const { return cells_[index(start, end)].list; }
  std::size_t index(int start, int end) const { return std::size_t(start) * width_ + (end - start - 1); }
  float future(Coverage coverage) const;

 private:
  struct Cell {
    OptionList list;
    float best;
  };

  int width_ = 0;
  std::vector<Cell> cells_;
  std::vector<float> to_end_;
};

}  // namespace umtkit
