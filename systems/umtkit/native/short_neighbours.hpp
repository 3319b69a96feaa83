// The searches of self-learning, in a similarity matrix of 16-bit numbers. A register holds so many of them
// that it is fastest to compare every value, with no branch. neighbours.hpp has the exact searches.
#pragma once

#include "hashing.hpp"

namespace umtkit {

// A block is some rows of the matrix. Its rows are padded to whole runs of columns.
using Short = std::int16_t;
inline constexpr Short kShortOne = 1 << 14, kShortPadding = -32768;
inline constexpr std::size_t kShortRun = 64;
inline constexpr std::size_t kNearest = 10;

inline std::size_t padded_columns(std::size_t columns) {
  return (columns + kShortRun - 1) / kShortRun * kShortRun;
}

// Both classes get the blocks of a matrix in order.

// The kNearest highest values of each row and of each column, as [rank][padded row or column]. If there are
// fewer, the rest are kShortPadding. In about one row of 4,000, a value is missed and the next one taken.
class ShortNeighbours {
 public:
  ShortNeighbours(std::size_t rows, std::size_t columns);
  void add(MatrixView<const Short> block);

  std::vector<Short> of_rows, of_columns;

 private:
  std::size_t rows_, columns_, next_row_ = 0;
};

// The best column of each row and the best row of each column. A candidate's score is its value minus its
// penalty, and is set to 0 with probability 1 - keep.
class ShortMatches {
 public:
  ShortMatches(std::span<const Short> row_penalty, std::span<const Short> column_penalty, float keep,
               std::uint64_t seed);
  void add(MatrixView<const Short> block);

  std::vector<std::int32_t> of_rows, of_columns;

 private:
  std::vector<Short> row_penalty_, column_penalty_;
  std::vector<Short> column_scores_;  // each column's best score so far
  std::vector<Short> masks_;          // all ones to keep a score; each row reads them from a random place
  Random random_;
};

}  // namespace umtkit
