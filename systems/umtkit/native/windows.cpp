#include "windows.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "prefetch.hpp"

namespace umtkit {

Sparse count_windows(RaggedView text, Words row_of, std::size_t rows, Words column_of, std::size_t width,
                     Words offsets, std::span<const float> weights) {
  if (column_of.size() != row_of.size() + 1 || offsets.size() != weights.size())
    throw std::invalid_argument("each word needs a row and a column, and each offset needs a weight");
  std::size_t reach = 1;
  for (const Word offset : offsets) reach = std::max<std::size_t>(reach, std::abs(offset));
  const std::size_t size = text.values.size() + (text.size() + 1) * reach;
  if (size > std::numeric_limits<std::uint32_t>::max()) throw std::length_error("the text is too long");

  std::vector<std::uint32_t> ends(rows + 1);
  for (const Word word : text.values) {
    if (std::size_t(word) >= row_of.size()) throw std::invalid_argument("a word has no row");
    if (std::size_t(row_of[word]) < rows) ++ends[row_of[word] + 1];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());

  // The columns of the text, with a gap around each line that no window crosses, and each row's places in it.
  constexpr Word kGap = -2;
  std::vector<Word> contexts(size, kGap);
  std::vector<std::uint32_t> places(ends.back());
  for (std::size_t line = 0, place = reach; line < text.size(); ++line, place += reach) {
    for (const Word word : text[line]) {
      if (std::size_t(row_of[word]) < rows) places[ends[row_of[word]]++] = static_cast<std::uint32_t>(place);
      contexts[place++] = std::max(column_of[word], -1);
    }
  }

  Sparse counts;
  RowSums sums(width);
  constexpr std::size_t kAhead = 16;
  for (std::size_t row = 0, at = 0; row < rows; ++row) {
    for (; at < ends[row]; ++at) {
      if (at + kAhead < places.size()) prefetch_at(&contexts[places[at + kAhead]]);
      const Word* centre = &contexts[places[at]];
      for (std::size_t i = 0; i < offsets.size(); ++i) {
        Word column = centre[offsets[i]];
        if (column == kGap && std::abs(offsets[i]) == 1) column = column_of.back();
        if (std::size_t(column) < width) sums.add(column, weights[i]);
      }
    }
    sums.move_to(counts);
  }
  return counts;
}

}  // namespace umtkit
