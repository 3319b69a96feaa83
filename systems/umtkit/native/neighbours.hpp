// Selections from a similarity matrix, in one pass each.
#pragma once

#include "hashing.hpp"

namespace umtkit {

// The columns of each row's k highest values, best first, row after row. Ties go to the earlier column.
std::vector<std::int32_t> top_columns(MatrixView<const float> similarity, std::size_t k);

// The best matches of rows and of columns by CSLS. Every block of rows goes to `survey`, in order, and then
// to `choose`. Each of the two serves rows and columns at once.
class Csls {
 public:
  // Before the choice, each score is set to 0 with probability 1 - keep.
  Csls(std::size_t rows, std::size_t columns, std::size_t neighbours, float keep, std::uint64_t seed);

  void survey(MatrixView<const float> block);
  void choose(MatrixView<const float> block);

  std::vector<std::int32_t> of_rows, of_columns;
  double objective = 0;  // the mean of both directions' mean best similarities

 private:
  std::size_t rows_, columns_, row_neighbours_, column_neighbours_;
  float keep_;
  Random random_;
  std::vector<float> row_penalty_, column_penalty_;
  std::vector<float> nearest_;  // each column's highest values so far, best first
  std::vector<float> bars_;     // for each column, what a value must pass to matter
};

}  // namespace umtkit
