#include "attention.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <stdexcept>

#include "parallel.hpp"
#include "prefetch.hpp"
#include "softmax.hpp"

namespace umtkit {
namespace {

constexpr std::size_t kLanes = 8;
constexpr std::size_t kRun = 4 * kLanes;            // the dimensions whose sums stay in registers
constexpr std::size_t kCacheLine = 16;              // floats
constexpr std::size_t kThreadProducts = 2'000'000;  // Less work does not pay for starting a thread.
typedef float Lanes __attribute__((vector_size(kLanes * sizeof(float))));

inline float dot(const float* a, const float* b, std::size_t size) {
  Lanes sums = {};
  std::size_t at = 0;
  for (; at + kRun <= size; at += kRun) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kRun; i += kLanes) {
      Lanes x, y;
      std::memcpy(&x, a + at + i, sizeof x);
      std::memcpy(&y, b + at + i, sizeof y);
      sums += x * y;
    }
  }
  typedef float Half __attribute__((vector_size(sizeof(Lanes) / 2)));
  const Half half = Half{sums[0], sums[1], sums[2], sums[3]} + Half{sums[4], sums[5], sums[6], sums[7]};
  float sum = (half[0] + half[2]) + (half[1] + half[3]);
  for (; at < size; ++at) sum += a[at] * b[at];
  return sum;
}

// Sets `result` to `scale` times the weighted sum of `size` dimensions of `rows`, from the dimension `first`.
inline void weighted_sum(std::span<const float* const> rows, const float* weights, float scale,
                         std::size_t first, std::size_t size, float* result) {
  for (; size >= kRun; first += kRun, size -= kRun) {
    Lanes sums[kRun / kLanes] = {};
    for (std::size_t r = 0; r < rows.size(); ++r) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kRun / kLanes; ++i) {
        Lanes x;
        std::memcpy(&x, rows[r] + first + i * kLanes, sizeof x);
        sums[i] += weights[r] * x;
      }
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kRun / kLanes; ++i, result += kLanes) {
      const Lanes x = sums[i] * scale;
      std::memcpy(result, &x, sizeof x);
    }
  }
  for (; size > 0; ++first, --size) {
    float sum = 0;
    for (std::size_t r = 0; r < rows.size(); ++r) sum += weights[r] * rows[r][first];
    *result++ = sum * scale;
  }
}

UMTKIT_VECTORISED void attend_rows(MatrixView<const float> queries, MatrixView<const float> memory,
                                   MatrixView<const std::int32_t> entries, std::size_t heads,
                                   std::size_t begin, std::size_t end, float* result) {
  const std::size_t width = memory.columns / 2, head_size = width / heads;
  const float scale = 1 / std::sqrt(float(head_size));
  std::vector<const float*> rows(entries.columns), fetched(entries.columns);
  std::vector<float> weights(entries.columns + kLanes);
  for (std::size_t query = begin; query < end; ++query) {
    std::size_t count = 0;
    for (const std::int32_t entry : entries[query]) {
      rows[count] = memory[std::max(entry, 0)].data();
      count += entry >= 0;
    }
    if (!count) continue;
    // A head reads a small part of each row, which the processor cannot foresee.
    for (std::size_t r = 0; r < count; ++r) {
      if (rows[r] == fetched[r]) continue;  // The hypotheses of a sentence share most of their entries.
      fetched[r] = rows[r];
      for (std::size_t at = 0; at < memory.columns; at += kCacheLine) prefetch_at(rows[r] + at);
    }
    const auto attend_heads = [&](std::size_t size) {
      for (std::size_t first = 0; first < width; first += size) {
        for (std::size_t r = 0; r < count; ++r)
          weights[r] = scale * dot(queries[query].data() + first, rows[r] + first, size);
        const float total = exponentiate<kLanes>(weights.data(), count);
        weighted_sum({rows.data(), count}, weights.data(), 1 / total, width + first, size,
                     result + query * width + first);
      }
    };
    // With a constant, the compiler removes the loops over a head's dimensions.
    head_size == kRun ? attend_heads(kRun) : attend_heads(head_size);
  }
}

}  // namespace

std::vector<float> attend(MatrixView<const float> queries, MatrixView<const float> memory,
                          MatrixView<const std::int32_t> entries, std::size_t heads, int threads) {
  const std::size_t width = memory.columns / 2;
  if (!heads || memory.columns % (2 * heads) || queries.columns < width || entries.rows != queries.rows)
    throw std::invalid_argument("the shapes of queries, memory, entries and heads do not fit");
  std::int32_t last = -1;
  for (std::size_t at = 0; at < entries.rows * entries.columns; ++at) last = std::max(last, entries.data[at]);
  if (last >= std::int64_t(memory.rows)) throw std::invalid_argument("an entry is not a row of the memory");

  std::vector<float> result(queries.rows * width);
  const std::size_t products = entries.rows * entries.columns * memory.columns;
  const std::size_t parts = std::clamp<std::size_t>(products / kThreadProducts, 1, std::max(threads, 1));
  run_threads(int(parts), [&](int part) {
    attend_rows(queries, memory, entries, heads, queries.rows * part / parts,
                queries.rows * (part + 1) / parts, result.data());
  });
  return result;
}

}  // namespace umtkit
