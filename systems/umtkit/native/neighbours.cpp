#include "neighbours.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "parallel.hpp"

namespace umtkit {
namespace {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// Visits the columns that pass a test, which the visitor may make stricter. Few pass, so a run of columns is
// tested at once.
template <class Test, class Visit>
void visit_passing(std::size_t columns, const Test& passes, const Visit& visit) {
  constexpr std::uint32_t kRun = 32;
  std::size_t begin = 0;
  for (; begin + kRun <= columns; begin += kRun) {
    std::uint32_t found = 0;
#pragma omp simd reduction(| : found)
    for (std::uint32_t i = 0; i < kRun; ++i) found |= std::uint32_t{passes(begin + i)} << i;
    for (; found != 0; found &= found - 1) visit(begin + std::countr_zero(found));
  }
  for (; begin < columns; ++begin)
    if (passes(begin)) visit(begin);
}

// Puts a value in its place among the highest, without a branch. One that is too low changes nothing.
inline void insert(std::span<float> highest, float value) {
  for (std::size_t at = highest.size() - 1; at > 0; --at)
    highest[at] = std::max(highest[at], std::min(highest[at - 1], value));
  highest[0] = std::max(highest[0], value);
}

// A value that at least k of the row reach, and few more: the k-th highest of the maxima of its strides.
inline float bar_for(std::span<const float> row, std::size_t k) {
  constexpr std::size_t kStrides = 32;
  float maxima[kStrides], bar = kLowest;
  std::ranges::fill(maxima, kLowest);
  for (std::size_t begin = 0; begin + kStrides <= row.size(); begin += kStrides) {
#pragma omp simd
    for (std::size_t i = 0; i < kStrides; ++i)
      maxima[i] = row[begin + i] > maxima[i] ? row[begin + i] : maxima[i];
  }
  std::uint32_t reached[kStrides] = {};
  for (float other : maxima) {
#pragma omp simd
    for (std::size_t i = 0; i < kStrides; ++i) reached[i] += other >= maxima[i];
  }
  for (std::size_t i = 0; i < kStrides; ++i) bar = std::max(bar, reached[i] >= k ? maxima[i] : kLowest);
  return bar;
}

float half_mean(std::span<const float> values) {
  return std::accumulate(values.begin(), values.end(), 0.0f) / (2 * values.size());
}

UMTKIT_VECTORISED void select_top(std::span<const float> row, std::span<float> values,
                                  std::span<std::int32_t> columns) {
  std::ranges::fill(values, kLowest);
  float bar = kLowest;
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] > bar; },
      [&](std::size_t column) {
        if (row[column] <= bar) return;
        std::size_t at = values.size() - 1;
        for (; at > 0 && values[at - 1] < row[column]; --at) {
          values[at] = values[at - 1];
          columns[at] = columns[at - 1];
        }
        values[at] = row[column];
        columns[at] = static_cast<std::int32_t>(column);
        bar = values.back();
      });
}

UMTKIT_VECTORISED void survey_row(std::span<const float> row, std::span<float> own, float* bars,
                                  MatrixView<float> nearest) {
  const float bar = bar_for(row, own.size());
  std::ranges::fill(own, kLowest);
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] >= bar; },
      [&](std::size_t column) { insert(own, row[column]); });
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] > bars[column]; },
      [&](std::size_t column) {
        insert(nearest[column], row[column]), bars[column] = nearest[column].back();
      });
}

// A draw matters only where either of its outcomes would beat the best so far, so the rest are never made.
UMTKIT_VECTORISED std::int32_t choose_row(std::span<const float> row, std::int32_t number, float own_penalty,
                                          const float* penalty, float* bests, std::int32_t* chosen,
                                          float keep, Random& random) {
  const auto offer = [&](float score, float& best, std::int32_t& winner, std::size_t candidate) {
    const float value = score * (random.uniform() < keep);
    winner = value > best ? static_cast<std::int32_t>(candidate) : winner;
    best = std::max(best, value);
  };
  float best = kLowest;
  std::int32_t winner = 0;
  visit_passing(
      row.size(), [&](std::size_t column) { return std::max(row[column] - penalty[column], 0.0f) > best; },
      [&](std::size_t column) { offer(row[column] - penalty[column], best, winner, column); });
  visit_passing(
      row.size(),
      [&](std::size_t column) { return std::max(row[column] - own_penalty, 0.0f) > bests[column]; },
      [&](std::size_t column) { offer(row[column] - own_penalty, bests[column], chosen[column], number); });
  return winner;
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

Csls::Csls(std::size_t rows, std::size_t columns, std::size_t neighbours, float keep, std::uint64_t seed)
    : of_columns(columns),
      rows_(rows),
      columns_(columns),
      row_neighbours_(std::min(neighbours, columns)),
      column_neighbours_(std::min(neighbours, rows)),
      keep_(keep),
      random_(seed),
      nearest_(columns * column_neighbours_, kLowest),
      bars_(columns, kLowest) {
  if (row_neighbours_ * column_neighbours_ == 0) throw std::invalid_argument("there is nothing to match");
}

void Csls::survey(MatrixView<const float> block) {
  if (block.columns != columns_ || row_penalty_.size() + block.rows > rows_)
    throw std::invalid_argument("the block is not the next of this matrix");
  const MatrixView<float> nearest{nearest_.data(), columns_, column_neighbours_};
  std::vector<float> own(row_neighbours_);
  for (std::size_t row = 0; row < block.rows; ++row) {
    survey_row(block[row], own, bars_.data(), nearest);
    row_penalty_.push_back(half_mean(own));
    objective += own[0] / (2.0 * rows_);
  }
  if (row_penalty_.size() < rows_) return;
  for (std::size_t column = 0; column < columns_; ++column) {
    column_penalty_.push_back(half_mean(nearest[column]));
    objective += nearest[column][0] / (2.0 * columns_);
  }
  std::ranges::fill(bars_, kLowest);
}

void Csls::choose(MatrixView<const float> block) {
  if (block.columns != column_penalty_.size() || of_rows.size() + block.rows > rows_)
    throw std::invalid_argument("the block is not the next of this matrix");
  for (std::size_t row = 0; row < block.rows; ++row) {
    const auto number = static_cast<std::int32_t>(of_rows.size());
    of_rows.push_back(choose_row(block[row], number, row_penalty_[number], column_penalty_.data(),
                                 bars_.data(), of_columns.data(), keep_, random_));
  }
}

}  // namespace umtkit
