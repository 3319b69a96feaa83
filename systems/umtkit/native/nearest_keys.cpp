#include "nearest_keys.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "byte_products.hpp"
#include "parallel.hpp"
#include "short_neighbours.hpp"

namespace umtkit {
namespace {

constexpr std::size_t kBlockRows = 60;

// No vector of these values is rounded in larger steps.
UMTKIT_VECTORISED float largest_step(std::span<const float> values) {
  float largest = 0;
#pragma omp simd reduction(max : largest)
  for (std::size_t i = 0; i < values.size(); ++i) {
    const float size = std::abs(values[i]);
    largest = size > largest ? size : largest;
  }
  return largest / 127;
}

// Subtracts the penalties, and returns a score that at least k keys reach. The row is split into interleaved
// groups, and that score is the k-th highest of their maxima.
inline Short penalise(std::span<Short> row, const Short* penalties, std::size_t k) {
  Short maxima[kShortRun], reached[kShortRun] = {}, threshold = kShortPadding;
  std::fill_n(maxima, kShortRun, kShortPadding);
  for (std::size_t begin = 0; begin < row.size(); begin += kShortRun) {
#pragma omp simd
    for (std::size_t i = 0; i < kShortRun; ++i) {
      const Short score = row[begin + i] - penalties[begin + i];
      row[begin + i] = score;
      maxima[i] = score > maxima[i] ? score : maxima[i];
    }
  }
  for (const Short other : maxima) {
#pragma omp simd
    for (std::size_t i = 0; i < kShortRun; ++i) reached[i] += other >= maxima[i];
  }
  for (std::size_t i = 0; i < kShortRun; ++i)
    threshold = std::max(threshold, reached[i] >= Short(k) ? maxima[i] : kShortPadding);
  return threshold;
}

inline float dot(std::span<const float> a, const float* b) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (std::size_t d = 0; d < a.size(); ++d) sum += a[d] * b[d];
  return sum;
}

// A key is scored exactly unless its rounded score is more than `margin` below that of k others.
UMTKIT_VECTORISED void select_keys(std::span<Short> row, const Short* rounded_penalties, float margin,
                                   std::span<const float> query, MatrixView<const float> keys,
                                   const float* penalties, std::span<float> scores, std::int32_t* best) {
  const auto threshold = Short(penalise(row, rounded_penalties, scores.size()) - margin * kShortOne);
  for (std::size_t begin = 0; begin < row.size(); begin += 32) {
    std::uint32_t passed = 0;
#pragma omp simd reduction(| : passed)
    for (std::uint32_t i = 0; i < 32; ++i) passed |= std::uint32_t{row[begin + i] >= threshold} << i;
    for (; passed != 0; passed &= passed - 1) {
      const std::size_t key = begin + std::countr_zero(passed);
      if (key >= keys.rows) return;
      const float score = dot(query, keys[key].data()) - penalties[key];
      if (score <= scores.back()) continue;
      std::size_t at = scores.size() - 1;
      for (; at > 0 && scores[at - 1] < score; --at) {
        scores[at] = scores[at - 1];
        best[at] = best[at - 1];
      }
      scores[at] = score;
      best[at] = static_cast<std::int32_t>(key);
    }
  }
}

}  // namespace

NearestKeys nearest_keys(MatrixView<const float> queries, MatrixView<const float> keys,
                         std::span<const float> penalties, std::size_t k) {
  if (k == 0 || k > std::min(keys.rows, kShortRun) || penalties.size() != keys.rows)
    throw std::invalid_argument("k must be from 1 to 64 and to the number of keys, and each needs a penalty");
  const ByteProducts products(queries, keys);
  const std::size_t width = padded_columns(keys.rows);
  std::vector<Short> rounded_penalties(width), space(kBlockRows * width);
  std::transform(penalties.begin(), penalties.end(), rounded_penalties.begin(),
                 [](float penalty) { return static_cast<Short>(std::lround(penalty * kShortOne)); });
  // The sum of two steps is at least 3.4 standard deviations of the error in a difference of two scores.
  const float key_step = largest_step({keys.data, keys.rows * keys.columns});
  NearestKeys nearest{std::vector<std::int32_t>(queries.rows * k),
                      std::vector<float>(queries.rows * k, -std::numeric_limits<float>::infinity())};
  for (std::size_t first = 0; first < queries.rows; first += kBlockRows) {
    const MatrixView<Short> block{space.data(), std::min(kBlockRows, queries.rows - first), width};
    products.multiply(first, block);
    for (std::size_t row = first; row < first + block.rows; ++row)
      select_keys(block[row - first], rounded_penalties.data(), key_step + largest_step(queries[row]),
                  queries[row], keys, penalties.data(), std::span(nearest.scores).subspan(row * k, k),
                  &nearest.keys[row * k]);
  }
  return nearest;
}

}  // namespace umtkit
