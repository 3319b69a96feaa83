// Products of sparse matrices. Unlike SciPy's, they make one pass and use the processor's widest vectors.
#pragma once

#include <bit>
#include <limits>
#include <stdexcept>

#include "ragged.hpp"

namespace umtkit {

// Compressed sparse rows, as in SciPy. Row i has the entries from starts[i] to starts[i + 1].
struct SparseView {
  std::span<const float> values;
  std::span<const std::int32_t> columns, starts;
  std::size_t width = 0;

  std::size_t rows() const { return starts.size() - 1; }
};

struct Sparse {
  std::vector<float> values;
  std::vector<std::int32_t> columns, starts{0};
};

// Sums the terms of one row of a sparse matrix.
class RowSums {
 public:
  explicit RowSums(std::size_t width) : sums_(width), used_((width + 63) / 64) {}

  void add(std::uint32_t column, float term) {
    sums_[column] += term;
    used_[column / 64] |= std::uint64_t{1} << column % 64;
  }

  // Appends the row, with its columns in order, and starts the next one.
  void move_to(Sparse& matrix) {
    for (std::size_t run = 0; run < used_.size(); ++run) {
      for (; used_[run] != 0; used_[run] &= used_[run] - 1) {
        const std::size_t column = run * 64 + std::countr_zero(used_[run]);
        matrix.columns.push_back(static_cast<std::int32_t>(column));
        matrix.values.push_back(sums_[column]);
        sums_[column] = 0;
      }
    }
    if (matrix.values.size() > std::size_t{std::numeric_limits<std::int32_t>::max()})
      throw std::length_error("a sparse matrix has too many entries");
    matrix.starts.push_back(static_cast<std::int32_t>(matrix.values.size()));
  }

 private:
  std::vector<float> sums_;
  std::vector<std::uint64_t> used_;  // a bit for each column
};

Sparse sparse_product(SparseView left, SparseView right);

// Each of these adds left * right to `sums`.
void add_sparse_product(SparseView left, SparseView right, MatrixView<float> sums);
void add_dense_product(SparseView left, MatrixView<const float> right, MatrixView<float> sums);

// The dot product of row x_rows[i] of x and row z_rows[i] of z. It is fastest if x_rows is sorted.
std::vector<float> paired_products(SparseView x, Words x_rows, SparseView z, Words z_rows);

}  // namespace umtkit
