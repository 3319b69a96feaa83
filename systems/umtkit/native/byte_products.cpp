#include "byte_products.hpp"

#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "parallel.hpp"
#include "short_neighbours.hpp"

#ifdef UMTKIT_AVX512
#include <immintrin.h>
#endif

namespace umtkit {
namespace {

constexpr std::size_t kTileRows = 6;  // With kShortRun columns, their sums fill 24 registers.

// Rounds a vector to multiples of a step, from -127 to 127, and returns the step.
UMTKIT_VECTORISED float round_to_bytes(std::span<const float> vector, std::int8_t* bytes) {
  float largest = 1e-20f;
#pragma omp simd reduction(max : largest)
  for (std::size_t d = 0; d < vector.size(); ++d) {
    const float size = std::abs(vector[d]);
    largest = size > largest ? size : largest;
  }
  const float steps_in_one = 127 / largest;
#pragma omp simd
  for (std::size_t d = 0; d < vector.size(); ++d)
    bytes[d] = static_cast<std::int8_t>(static_cast<int>(vector[d] * steps_in_one + 128.5f) - 128);
  return largest / 127;
}

#ifdef UMTKIT_AVX512
struct Tile {
  const std::uint8_t* x;
  const std::int8_t* z;
  const std::int32_t* offsets;
  const float *x_steps, *z_steps;
};

__attribute__((target("arch=x86-64-v4,avx512vnni"))) void multiply_tile(const Tile& tile, std::size_t quads,
                                                                        std::int16_t* out, std::size_t rows,
                                                                        std::size_t stride) {
  constexpr std::size_t kParts = kShortRun / 16;
  __m512i sums[kTileRows * kParts];
#pragma GCC unroll 24
  for (std::size_t i = 0; i < kTileRows * kParts; ++i)
    sums[i] = _mm512_loadu_si512(tile.offsets + i % kParts * 16);
  for (std::size_t quad = 0; quad < quads; ++quad) {
    __m512i columns[kParts];
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kParts; ++part)
      columns[part] = _mm512_loadu_si512(tile.z + (quad * kParts + part) * 64);
#pragma GCC unroll 6
    for (std::size_t row = 0; row < kTileRows; ++row) {
      std::int32_t four;
      std::memcpy(&four, tile.x + (row * quads + quad) * 4, 4);
      const __m512i repeated = _mm512_set1_epi32(four);
      // GCC 12 copies the sum to memory around the intrinsic of this instruction.
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kParts; ++part)
        asm("vpdpbusd %2, %1, %0" : "+v"(sums[row * kParts + part]) : "v"(repeated), "v"(columns[part]));
    }
  }
#pragma GCC unroll 24
  for (std::size_t i = 0; i < kTileRows * kParts; ++i) {
    const std::size_t row = i / kParts, column = i % kParts * 16;
    if (row >= rows) break;
    const __m512 steps = _mm512_loadu_ps(tile.z_steps + column) * tile.x_steps[row];
    const __m512i rounded =
        _mm512_maskz_cvtps_epi32(0xffff, _mm512_maskz_cvtepi32_ps(0xffff, sums[i]) * steps);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out + row * stride + column),
                        _mm512_maskz_cvtsepi32_epi16(0xffff, rounded));
  }
}
#endif

}  // namespace

bool ByteProducts::supported() {
#ifdef UMTKIT_AVX512
  return __builtin_cpu_supports("x86-64-v4") && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

ByteProducts::ByteProducts(MatrixView<const float> x, MatrixView<const float> z)
    : rows_(x.rows),
      columns_(z.rows),
      quads_((x.columns + 3) / 4),
      x_((rows_ + kTileRows) * quads_ * 4),
      z_(padded_columns(columns_) * quads_ * 4),
      offsets_(padded_columns(columns_)),
      x_steps_(rows_),
      z_steps_(padded_columns(columns_)) {
  if (!supported()) throw std::invalid_argument("this processor lacks AVX-512 VNNI");
  if (x.columns != z.columns) throw std::invalid_argument("the vectors must have the same dimensions");
  std::vector<std::int8_t> bytes(quads_ * 4);
  for (std::size_t row = 0; row < rows_; ++row) {
    x_steps_[row] = round_to_bytes(x[row], bytes.data()) * kShortOne;
    std::transform(bytes.begin(), bytes.end(), x_.begin() + row * bytes.size(),
                   [](std::int8_t byte) { return byte + 128; });
  }
  for (std::size_t column = 0; column < columns_; ++column) {
    z_steps_[column] = round_to_bytes(z[column], bytes.data());
    offsets_[column] = -128 * std::accumulate(bytes.begin(), bytes.end(), 0);
    std::int8_t* const first = z_.data() + (column / kShortRun * quads_ * kShortRun + column % kShortRun) * 4;
    for (std::size_t quad = 0; quad < quads_; ++quad)
      std::memcpy(first + quad * kShortRun * 4, &bytes[quad * 4], 4);
  }
}

void ByteProducts::multiply(std::size_t first_row, MatrixView<std::int16_t> block) const {
  if (block.columns != padded_columns(columns_) || first_row + block.rows > rows_)
    throw std::invalid_argument("the block is not a part of this matrix");
#ifdef UMTKIT_AVX512
  for (std::size_t column = 0; column < block.columns; column += kShortRun) {
    for (std::size_t row = 0; row < block.rows; row += kTileRows) {
      const Tile tile{x_.data() + (first_row + row) * quads_ * 4, z_.data() + column * quads_ * 4,
                      &offsets_[column], &x_steps_[first_row + row], &z_steps_[column]};
      multiply_tile(tile, quads_, &block[row][column], block.rows - row, block.columns);
    }
  }
#endif
  for (std::size_t row = 0; row < block.rows; ++row)
    std::fill(block[row].begin() + columns_, block[row].end(), kShortPadding);
}

}  // namespace umtkit
