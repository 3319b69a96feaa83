// SIMD arithmetic on vectors that are stored as blocks of one register each.
#pragma once

#include <cstddef>
#include <utility>

namespace umtkit {

// One register. Vectors are padded with zeros to whole blocks, so no loop needs a scalar remainder.
template <std::size_t kLanes>
struct alignas(kLanes * sizeof(float)) Block {
  typedef float Lanes __attribute__((vector_size(kLanes * sizeof(float))));
  Lanes lanes = {};
};

inline constexpr std::size_t kGroup = 4;  // the columns of a tile of dot products

// The sums of neighbouring lanes: those of `a`, then those of `b`.
template <std::size_t kLanes, std::size_t... kAt>
inline void add_pairs(const Block<kLanes>& a, const Block<kLanes>& b, Block<kLanes>& sums,
                      std::index_sequence<kAt...>) {
  using Lanes = typename Block<kLanes>::Lanes;
#ifdef __clang__
  const Lanes even = __builtin_shufflevector(a.lanes, b.lanes, 2 * kAt...);
  const Lanes odd = __builtin_shufflevector(a.lanes, b.lanes, (2 * kAt + 1)...);
#else
  const decltype(a.lanes < b.lanes) places = {2 * kAt...};
  const Lanes even = __builtin_shuffle(a.lanes, b.lanes, places);
  const Lanes odd = __builtin_shuffle(a.lanes, b.lanes, places + 1);
#endif
  sums.lanes = even + odd;
}

// Lane kGroup * r + c is the dot product of rows[r] and columns[c].
template <std::size_t kLanes>
inline void dot_products(Block<kLanes>* const* rows, Block<kLanes>* const* columns, std::size_t blocks,
                         Block<kLanes>& products) {
  Block<kLanes> sums[kLanes];
  for (std::size_t b = 0; b < blocks; ++b) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kLanes; ++i)
      sums[i].lanes += rows[i / kGroup][b].lanes * columns[i % kGroup][b].lanes;
  }
#pragma GCC unroll 4
  for (std::size_t left = kLanes / 2; left > 0; left /= 2) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < left; ++i)
      add_pairs(sums[2 * i], sums[2 * i + 1], sums[i], std::make_index_sequence<kLanes>());
  }
  products.lanes = sums[0].lanes;
}

// Adds rows[r] times weights[r * stride] to `vector`, from block `first`. A run of blocks stays in registers.
template <std::size_t kLanes, std::size_t kRun = 8>
inline void add_rows(Block<kLanes>* vector, Block<kLanes>* const* rows, std::size_t count,
                     const float* weights, std::size_t stride, std::size_t blocks, std::size_t first = 0) {
  for (; first + kRun <= blocks; first += kRun) {
    typename Block<kLanes>::Lanes sums[kRun];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kRun; ++i) sums[i] = vector[first + i].lanes;
    for (std::size_t r = 0; r < count; ++r) {
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kRun; ++i) sums[i] += weights[r * stride] * rows[r][first + i].lanes;
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kRun; ++i) vector[first + i].lanes = sums[i];
  }
  if constexpr (kRun > 1)
    if (first < blocks) add_rows<kLanes, kRun - 1>(vector, rows, count, weights, stride, blocks, first);
}

// exp(-x) is approximated by (1 - x / 256)^256, which changes the result by less than 0.001.
template <std::size_t kLanes>
inline void apply_sigmoid(Block<kLanes>& block) {
  using Lanes = typename Block<kLanes>::Lanes;
  const Lanes limit = Lanes{} + 12;
  Lanes x = block.lanes < limit ? block.lanes : limit;
  x = x > -limit ? x : -limit;
  Lanes power = 1 - x / 256;
  for (int i = 0; i < 8; ++i) power *= power;
  block.lanes = 1 / (1 + power);
}

}  // namespace umtkit
