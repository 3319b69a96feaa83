#include "neighbours.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "parallel.hpp"

namespace umtkit {
namespace {

constexpr float kLowest = -std::numeric_limits<float>::infinity();

// Visits the columns that pass a test. The visitor may make the test stricter as it goes. Few columns pass,
// so 32 of them are tested at once.
template <class Test, class Visit>
void visit_passing(std::size_t columns, const Test& passes, const Visit& visit) {
  constexpr std::uint32_t kRun = 32;
  std::size_t begin = 0;
  for (; begin + kRun <= columns; begin += kRun) {
    std::uint32_t passed = 0;
#pragma omp simd reduction(| : passed)
    for (std::uint32_t i = 0; i < kRun; ++i) passed |= std::uint32_t{passes(begin + i)} << i;
    for (; passed != 0; passed &= passed - 1) visit(begin + std::countr_zero(passed));
  }
  for (; begin < columns; ++begin)
    if (passes(begin)) visit(begin);
}

// Inserts a value into a list sorted from high to low, without a branch. The lowest value is dropped.
inline void insert(std::span<float> highest, float value) {
  for (std::size_t at = highest.size() - 1; at > 0; --at)
    highest[at] = std::max(highest[at], std::min(highest[at - 1], value));
  highest[0] = std::max(highest[0], value);
}

// A value that at least k values of the row reach, and not many more. The row is split into interleaved
// groups, and the result is the k-th highest of their maxima.
inline float lower_bound_of_top(std::span<const float> row, std::size_t k) {
  constexpr std::size_t kStrides = 32;
  float maxima[kStrides], threshold = kLowest;
  std::fill_n(maxima, kStrides, kLowest);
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
  for (std::size_t i = 0; i < kStrides; ++i)
    threshold = std::max(threshold, reached[i] >= k ? maxima[i] : kLowest);
  return threshold;
}

UMTKIT_VECTORISED void select_top(std::span<const float> row, std::span<float> values,
                                  std::span<std::int32_t> columns) {
  std::fill(values.begin(), values.end(), kLowest);
  float threshold = kLowest;
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] > threshold; },
      [&](std::size_t column) {
        if (row[column] <= threshold) return;
        std::size_t at = values.size() - 1;
        for (; at > 0 && values[at - 1] < row[column]; --at) {
          values[at] = values[at - 1];
          columns[at] = columns[at - 1];
        }
        values[at] = row[column];
        columns[at] = static_cast<std::int32_t>(column);
        threshold = values.back();
      });
}

UMTKIT_VECTORISED void collect_highest(std::span<const float> row, std::span<float> of_row, float* thresholds,
                                       MatrixView<float> of_columns) {
  const float threshold = lower_bound_of_top(row, of_row.size());
  std::fill(of_row.begin(), of_row.end(), kLowest);
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] >= threshold; },
      [&](std::size_t column) { insert(of_row, row[column]); });
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] > thresholds[column]; },
      [&](std::size_t column) {
        insert(of_columns[column], row[column]);
        thresholds[column] = of_columns[column].back();
      });
}

UMTKIT_VECTORISED std::int32_t match_row(std::span<const float> row, std::int32_t number, float row_penalty,
                                         const float* penalty, float* bests, std::int32_t* chosen) {
  float best = kLowest;
  std::int32_t winner = 0;
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] - penalty[column] > best; },
      [&](std::size_t column) {
        winner = row[column] - penalty[column] > best ? static_cast<std::int32_t>(column) : winner;
        best = std::max(best, row[column] - penalty[column]);
      });
  visit_passing(
      row.size(), [&](std::size_t column) { return row[column] - row_penalty > bests[column]; },
      [&](std::size_t column) {
        bests[column] = row[column] - row_penalty;
        chosen[column] = number;
      });
  return winner;
}

// 2^x for x <= 0, to the precision of a float. Unlike std::exp2, it is vectorised.
inline float power_of_two(float x) {
  constexpr float kLn2 = 0.69314718f;
  const int whole = static_cast<int>(x - 0.5f);
  const float rest = (x - static_cast<float>(whole)) * kLn2;
  float series = 1;
#pragma GCC unroll 6
  for (int k = 6; k > 0; --k) series = 1 + series * rest * (1.0f / k);
  // The lower bound keeps the result out of the denormal range, where arithmetic is slow.
  return series * std::bit_cast<float>((std::max(whole, -100) + 127) << 23);
}

UMTKIT_VECTORISED float log_partition(std::span<const float> row, float temperature) {
  float highest = kLowest, total = 0;
#pragma omp simd reduction(max : highest)
  for (std::size_t column = 0; column < row.size(); ++column)
    highest = row[column] > highest ? row[column] : highest;
  const float factor = 1.44269504f / temperature;
#pragma omp simd reduction(+ : total)
  for (std::size_t column = 0; column < row.size(); ++column)
    total += power_of_two((row[column] - highest) * factor);
  return highest / temperature + std::log(total);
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

std::vector<float> log_partitions(MatrixView<const float> similarity, float temperature) {
  std::vector<float> logs(similarity.rows);
  for (std::size_t row = 0; row < similarity.rows; ++row)
    logs[row] = log_partition(similarity[row], temperature);
  return logs;
}

HighestValues::HighestValues(std::size_t rows, std::size_t columns, std::size_t k)
    : rows_(rows),
      columns_(columns),
      per_row_(std::min(k, columns)),
      per_column_(std::min(k, rows)),
      thresholds_(columns, kLowest) {
  if (per_row_ == 0 || per_column_ == 0) throw std::invalid_argument("there is nothing to match");
  of_rows.resize(rows * per_row_);
  of_columns.assign(columns * per_column_, kLowest);
}

void HighestValues::add(MatrixView<const float> block) {
  if (block.columns != columns_ || next_row_ + block.rows > rows_)
    throw std::invalid_argument("the block is not the next one of this matrix");
  const MatrixView<float> by_row{of_rows.data(), rows_, per_row_};
  const MatrixView<float> by_column{of_columns.data(), columns_, per_column_};
  for (std::size_t row = 0; row < block.rows; ++row)
    collect_highest(block[row], by_row[next_row_++], thresholds_.data(), by_column);
}

BestMatches::BestMatches(std::span<const float> row_penalty, std::span<const float> column_penalty)
    : of_columns(column_penalty.size()),
      row_penalty_(row_penalty.begin(), row_penalty.end()),
      column_penalty_(column_penalty.begin(), column_penalty.end()),
      column_scores_(column_penalty.size(), kLowest) {}

void BestMatches::add(MatrixView<const float> block) {
  if (block.columns != column_penalty_.size() || of_rows.size() + block.rows > row_penalty_.size())
    throw std::invalid_argument("the block is not the next one of this matrix");
  for (std::size_t row = 0; row < block.rows; ++row) {
    const auto number = static_cast<std::int32_t>(of_rows.size());
    of_rows.push_back(match_row(block[row], number, row_penalty_[number], column_penalty_.data(),
                                column_scores_.data(), of_columns.data()));
  }
}

}  // namespace umtkit
