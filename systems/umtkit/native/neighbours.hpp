// Finding the highest values of a similarity matrix. CSLS itself is in ../similarity.py.
#pragma once

#include "hashing.hpp"

namespace umtkit {

// The columns of each row's k highest values, best first, row after row. Ties go to the earlier column.
std::vector<std::int32_t> top_columns(MatrixView<const float> similarity, std::size_t k);

// log sum exp(value / temperature) of each row.
std::vector<float> log_partitions(MatrixView<const float> similarity, float temperature);

// The two classes below get the blocks of a matrix's rows in order, and search rows and columns in one pass.

// The k highest values of each row and of each column, or all of them if there are fewer. The best is first.
class HighestValues {
 public:
  HighestValues(std::size_t rows, std::size_t columns, std::size_t k);
  void add(MatrixView<const float> block);

  std::vector<float> of_rows, of_columns;

 private:
  std::size_t rows_, columns_, per_row_, per_column_, next_row_ = 0;
  std::vector<float> thresholds_;  // for each column, the value that a new one must exceed
};

// The best column of each row and the best row of each column. A candidate's score is its value minus its
// penalty.
class BestMatches {
 public:
  BestMatches(std::span<const float> row_penalty, std::span<const float> column_penalty);
  void add(MatrixView<const float> block);

  std::vector<std::int32_t> of_rows, of_columns;

 private:
  std::vector<float> row_penalty_, column_penalty_;
  std::vector<float> column_scores_;  // each column's best score so far
};

}  // namespace umtkit
