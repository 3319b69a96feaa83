#include "sparse.hpp"

#include "parallel.hpp"

namespace umtkit {
namespace {

void require(bool shapes_fit) {
  if (!shapes_fit) throw std::invalid_argument("the shapes of the matrices do not fit together");
}

// Calls add(column, term) for each term of one row of left * right.
template <class Add>
void for_each_term(SparseView left, std::size_t row, SparseView right, const Add& add) {
  for (std::int32_t at = left.starts[row]; at < left.starts[row + 1]; ++at) {
    const float factor = left.values[at];
    const std::int32_t inner = left.columns[at], end = right.starts[inner + 1];
#pragma GCC unroll 4
    for (std::int32_t entry = right.starts[inner]; entry < end; ++entry)
      add(right.columns[entry], factor * right.values[entry]);
  }
}

// Four rows of `right` are added at once, which saves most reads and writes of the sums.
UMTKIT_VECTORISED void add_dense_row(SparseView left, std::size_t row, MatrixView<const float> right,
                                     float* sums) {
  std::int32_t at = left.starts[row];
  const std::int32_t end = left.starts[row + 1];
  const auto term = [&](int ahead) { return right[left.columns[at + ahead]].data(); };
  for (; end - at >= 4; at += 4) {
    const float *a = term(0), *b = term(1), *c = term(2), *d = term(3);
    const float p = left.values[at], q = left.values[at + 1], r = left.values[at + 2], s = left.values[at + 3];
#pragma omp simd
    for (std::size_t i = 0; i < right.columns; ++i) sums[i] += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i]);
  }
  for (; at < end; ++at) {
    const float *a = term(0), p = left.values[at];
#pragma omp simd
    for (std::size_t i = 0; i < right.columns; ++i) sums[i] += p * a[i];
  }
}

}  // namespace

Sparse sparse_product(SparseView left, SparseView right) {
  require(left.width == right.rows());
  Sparse product;
  RowSums sums(right.width);
  for (std::size_t row = 0; row < left.rows(); ++row) {
    for_each_term(left, row, right, [&](std::int32_t column, float term) { sums.add(column, term); });
    sums.move_to(product);
  }
  return product;
}

void add_sparse_product(SparseView left, SparseView right, MatrixView<float> sums) {
  require(left.width == right.rows() && sums.rows == left.rows() && sums.columns == right.width);
  for (std::size_t row = 0; row < left.rows(); ++row)
    for_each_term(left, row, right,
                  [own = sums[row].data()](std::int32_t column, float term) { own[column] += term; });
}

void add_dense_product(SparseView left, MatrixView<const float> right, MatrixView<float> sums) {
  require(left.width == right.rows && sums.rows == left.rows() && sums.columns == right.columns);
  for (std::size_t row = 0; row < left.rows(); ++row) add_dense_row(left, row, right, sums[row].data());
}

std::vector<float> paired_products(SparseView x, Words x_rows, SparseView z, Words z_rows) {
  require(x.width == z.width && x_rows.size() == z_rows.size());
  std::vector<float> products(x_rows.size()), dense(x.width);
  for (std::size_t pair = 0; pair < x_rows.size();) {
    const std::size_t row = x_rows[pair];
    require(row < x.rows());
    for (std::int32_t at = x.starts[row]; at < x.starts[row + 1]; ++at) dense[x.columns[at]] += x.values[at];
    for (; pair < x_rows.size() && std::size_t(x_rows[pair]) == row; ++pair) {
      const std::size_t other = z_rows[pair];
      require(other < z.rows());
      double sum = 0;
      for (std::int32_t at = z.starts[other]; at < z.starts[other + 1]; ++at)
        sum += dense[z.columns[at]] * z.values[at];
      products[pair] = static_cast<float>(sum);
    }
    for (std::int32_t at = x.starts[row]; at < x.starts[row + 1]; ++at) dense[x.columns[at]] = 0;
  }
  return products;
}

std::vector<float> sums_over_columns(SparseView matrix, RaggedView rows, RaggedView columns) {
  require(rows.size() == columns.size());
  std::vector<float> sums;
  sums.reserve(rows.values.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const std::size_t row : rows[i]) {
      require(row < matrix.rows());
      float sum = 0;
      for (const Word column : columns[i])
        for (std::int32_t at = matrix.starts[row]; at < matrix.starts[row + 1]; ++at)
          if (matrix.columns[at] == column) sum += matrix.values[at];
      sums.push_back(sum);
    }
  }
  return sums;
}

}  // namespace umtkit
