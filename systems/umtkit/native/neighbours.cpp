#include "neighbours.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

#include "hashing.hpp"
#include "parallel.hpp"

namespace umtkit {
namespace {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// Visits the columns whose value is over `bar`, which the visitor raises. Few are, so they are found by
// testing a run of columns at a time.
template <class Value, class Visit>
void visit_above(std::size_t columns, const float& bar, const Value& value, const Visit& visit) {
  constexpr std::size_t kRun = 16;
  for (std::size_t begin = 0; begin < columns; begin += kRun) {
    if (begin + kRun <= columns) {
      const float current = bar;
      int any = 0;
#pragma omp simd reduction(| : any)
      for (std::size_t i = 0; i < kRun; ++i) any |= value(begin + i) > current;
      if (!any) continue;
    }
    for (std::size_t column = begin; column < std::min(columns, begin + kRun); ++column)
      if (value(column) > bar) visit(column);
  }
}

UMTKIT_VECTORISED void select_top(std::span<const float> row, std::span<float> values,
                                  std::span<std::int32_t> columns) {
  std::ranges::fill(values, kLowest);
  visit_above(
      row.size(), values.back(), [&](std::size_t column) { return row[column]; },
      [&](std::size_t column) {
        std::size_t at = values.size() - 1;
        for (; at > 0 && values[at - 1] < row[column]; --at) {
          values[at] = values[at - 1];
          columns[at] = columns[at - 1];
        }
        values[at] = row[column];
        columns[at] = static_cast<std::int32_t>(column);
      });
}

// A draw matters only where either of its outcomes would beat the best so far, so the rest are never made.
UMTKIT_VECTORISED std::int32_t select_best(std::span<const float> row, std::span<const float> penalty,
                                           float keep, Random& random) {
  float best = kLowest;
  std::int32_t chosen = 0;
  visit_above(
      row.size(), best, [&](std::size_t column) { return std::max(row[column] - penalty[column], 0.0f); },
      [&](std::size_t column) {
        const float value = random.uniform() < keep ? row[column] - penalty[column] : 0;
        if (value > best) best = value, chosen = static_cast<std::int32_t>(column);
      });
  return chosen;
}

}  // namespace

std::vector<std::int32_t> top_columns(MatrixView<const float> similarity, std::size_t k) {
  if (k == 0 || k > similarity.columns)
    throw std::invalid_argument("k must be from 1 to the number of columns");
  std::vector<std::int32_t> columns(similarity.rows * k);
  std::vector<float> values(k);
  for (std::size_t row = 0; row < similarity.rows; ++row)
    select_top(similarity[row], values, std::span(columns).subspan(row * k, k));
  return columns;
}

std::vector<std::int32_t> best_columns(MatrixView<const float> similarity, std::span<const float> penalty,
                                       float keep, std::uint64_t seed) {
  if (penalty.size() != similarity.columns) throw std::invalid_argument("each column needs one penalty");
  Random random(seed);
  std::vector<std::int32_t> columns(similarity.rows);
  for (std::size_t row = 0; row < similarity.rows; ++row)
    columns[row] = select_best(similarity[row], penalty, keep, random);
  return columns;
}

}  // namespace umtkit
