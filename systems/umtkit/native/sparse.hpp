// Products of sparse matrices. Unlike SciPy's, they make one pass and use the processor's widest vectors.
#pragma once

#include <bit>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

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
  explicit RowSums(std::size_t width)
      : sums_(width), used_((width / kRun + 1) * kRun), used_runs_((width / kRun / kRun + 1) * kRun) {}

  void add(std::uint32_t column, float term) {
    sums_[column] += term;
    used_[column] = used_runs_[column / kRun] = Flag::kSet;
  }

  // Appends the row, with its columns in order, and starts the next one.
  void move_to(Sparse& matrix) {
    for (std::size_t first = 0; first < used_runs_.size(); first += kRun) {
      for (std::uint64_t runs = take(&used_runs_[first]); runs != 0; runs &= runs - 1) {
        const std::size_t start = (first + std::countr_zero(runs)) * kRun;
        for (std::uint64_t bits = take(&used_[start]); bits != 0; bits &= bits - 1) {
          const std::size_t column = start + std::countr_zero(bits);
          matrix.columns.push_back(static_cast<std::int32_t>(column));
          matrix.values.push_back(std::exchange(sums_[column], 0));
        }
      }
    }
    if (matrix.values.size() > std::size_t{std::numeric_limits<std::int32_t>::max()})
      throw std::length_error("a sparse matrix has too many entries");
    matrix.starts.push_back(static_cast<std::int32_t>(matrix.values.size()));
  }

 private:
  // A flag is a byte, because setting one bit would wait for the last write to its neighbours.
  enum class Flag : std::uint8_t { kClear, kSet };
  static constexpr std::size_t kRun = 64;

  // Clears a run of flags, and returns them as bits. The multiplication gathers the low bits of 8 bytes.
  static std::uint64_t take(Flag* flags) {
    static_assert(std::endian::native == std::endian::little);
    std::uint64_t bits = 0;
    for (std::size_t at = 0; at < kRun; at += 8) {
      std::uint64_t bytes;
      std::memcpy(&bytes, flags + at, 8);
      bits |= bytes * 0x0102040810204080 >> 56 << at;
    }
    std::memset(flags, 0, kRun);
    return bits;
  }

  std::vector<float> sums_;
  std::vector<Flag> used_, used_runs_;  // for each column, and for each run of columns
};

Sparse sparse_product(SparseView left, SparseView right);

// Each of these adds left * right to `sums`.
void add_sparse_product(SparseView left, SparseView right, MatrixView<float> sums);
void add_dense_product(SparseView left, MatrixView<const float> right, MatrixView<float> sums);

// The dot product of row x_rows[i] of x and row z_rows[i] of z. It is fastest if x_rows is sorted.
std::vector<float> paired_products(SparseView x, Words x_rows, SparseView z, Words z_rows);

// For each value in row i of `rows`, the sum of its row of the matrix over the columns in row i of `columns`.
// The matrix should have few entries in each row.
std::vector<float> sums_over_columns(SparseView matrix, RaggedView rows, RaggedView columns);

}  // namespace umtkit
