// The numerators of a softmax, in a form that compilers vectorise.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace umtkit {

inline constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

// exp(max(x, -70)) for x <= 0, to about six digits. The limit avoids denormal numbers, which are slow.
inline float exponential(float x) {
  x = std::bit_cast<float>(std::min(std::bit_cast<std::uint32_t>(x), std::bit_cast<std::uint32_t>(-70.0f)));
  // exp(x) = 2^n exp(r). Adding 1.5 * 2^23 rounds to an integer, and leaves n in the lowest bits.
  constexpr float kRound = 12582912;
  const float rounded = x * 1.44269504f + kRound, r = x - (rounded - kRound) * 0.69314718f;
  const float series =
      1 + r * (1 + r * (1 / 2.0f + r * (1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f))))));
  return series * std::bit_cast<float>((std::bit_cast<std::uint32_t>(rounded) + 127) << 23);
}

// Combines kSize values pairwise, and overwrites them.
template <std::size_t kSize, class Combine>
inline float reduce_pairwise(float* values, Combine combine) {
  if constexpr (kSize == 1) {
    return values[0];
  } else {
#pragma omp simd
    for (std::size_t i = 0; i < kSize / 2; ++i) values[i] = combine(values[i], values[i + kSize / 2]);
    return reduce_pairwise<kSize / 2>(values, combine);
  }
}

// Replaces each value by exp(value - the highest value), and returns the sum. `values` must have room for
// whole blocks.
template <std::size_t kBlock>
inline float exponentiate(float* values, std::size_t size) {
  for (std::size_t at = size; at % kBlock; ++at) values[at] = kMinusInfinity;
  const auto higher = [](float a, float b) { return a > b ? a : b; };
  float peaks[kBlock], sums[kBlock] = {};
  std::fill_n(peaks, kBlock, kMinusInfinity);
  for (const float* block = values; block < values + size; block += kBlock) {
#pragma omp simd
    for (std::size_t i = 0; i < kBlock; ++i) peaks[i] = higher(block[i], peaks[i]);
  }
  const float highest = reduce_pairwise<kBlock>(peaks, higher);
  for (float* block = values; block < values + size; block += kBlock) {
#pragma omp simd
    for (std::size_t i = 0; i < kBlock; ++i) sums[i] += block[i] = exponential(block[i] - highest);
  }
  return reduce_pairwise<kBlock>(sums, [](float a, float b) { return a + b; });
}

}  // namespace umtkit
