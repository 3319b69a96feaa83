#include "short_neighbours.hpp"

#include <cstring>
#include <stdexcept>

#include "parallel.hpp"

namespace umtkit {
namespace {

constexpr std::size_t kMaskPlaces = 1 << 14;
constexpr std::size_t kStrides = 32, kPerStride = 4;  // A row's candidates are the highest of each stride.
constexpr std::size_t kMostRows = 32767;

// One register.
template <std::size_t kLanes>
struct Shorts {
  typedef Short Lanes __attribute__((vector_size(kLanes * sizeof(Short))));
  Lanes lanes = Lanes{} + kShortPadding;

  void load(const Short* from) { std::memcpy(&lanes, from, sizeof lanes); }
  void store(Short* to) const { std::memcpy(to, &lanes, sizeof lanes); }
};

// Each lane has a list that is sorted from high to low. The lowest value is dropped.
template <std::size_t kLanes, std::size_t kSize>
inline void insert(Shorts<kLanes> (&lists)[kSize], const Short* values) {
  Shorts<kLanes> added;
  added.load(values);
#pragma GCC unroll 10
  for (Shorts<kLanes>& rank : lists) {
    const auto old = rank.lanes, offered = added.lanes;
    rank.lanes = old > offered ? old : offered;
    added.lanes = old < offered ? old : offered;
  }
}

// `highest` is [rank][column], with `stride` values from one rank to the next.
template <std::size_t kLanes>
inline void collect_columns(MatrixView<const Short> block, Short* highest, std::size_t stride) {
  for (std::size_t column = 0; column < block.columns; column += kLanes) {
    Shorts<kLanes> lists[kNearest];
#pragma GCC unroll 10
    for (std::size_t rank = 0; rank < kNearest; ++rank) lists[rank].load(highest + rank * stride + column);
    for (std::size_t row = 0; row < block.rows; ++row) insert(lists, &block[row][column]);
#pragma GCC unroll 10
    for (std::size_t rank = 0; rank < kNearest; ++rank) lists[rank].store(highest + rank * stride + column);
  }
}

// Each row's candidates become a column of a small matrix, which is searched like any other columns.
template <std::size_t kLanes>
inline void collect_rows(MatrixView<const Short> block, Short* highest, std::size_t stride) {
  const std::size_t width = padded_columns(block.rows);
  std::vector<Short> candidates(kStrides * kPerStride * width, kShortPadding);
  for (std::size_t row = 0; row < block.rows; ++row) {
    Short found[kStrides * kPerStride];
    for (std::size_t first = 0; first < kStrides; first += kLanes) {
      Shorts<kLanes> lists[kPerStride];
      for (std::size_t column = first; column < block.columns; column += kStrides)
        insert(lists, &block[row][column]);
#pragma GCC unroll 4
      for (std::size_t rank = 0; rank < kPerStride; ++rank)
        lists[rank].store(found + rank * kStrides + first);
    }
    for (std::size_t i = 0; i < kStrides * kPerStride; ++i) candidates[i * width + row] = found[i];
  }
  collect_columns<kLanes>({candidates.data(), kStrides * kPerStride, width}, highest, stride);
}

struct Collect {
  MatrixView<const Short> block;
  Short *of_rows, *of_columns;
  std::size_t row_stride;

  template <std::size_t kLanes>
  void run() const {
    collect_rows<kLanes>(block, of_rows, row_stride);
    collect_columns<kLanes>(block, of_columns, block.columns);
  }
};

#ifdef UMTKIT_AVX512
UMTKIT_AVX512 void collect_with_avx512(const Collect& work) { work.run<32>(); }
UMTKIT_AVX2 void collect_with_avx2(const Collect& work) { work.run<16>(); }
#endif

void collect(const Collect& work) {
#ifdef UMTKIT_AVX512
  if (__builtin_cpu_supports("x86-64-v4")) return collect_with_avx512(work);
  if (__builtin_cpu_supports("x86-64-v3")) return collect_with_avx2(work);
#endif
  work.run<8>();
}

// The first column that has the row's highest score.
UMTKIT_VECTORISED std::int32_t best_column(std::span<const Short> row, const Short* penalty,
                                           const Short* masks) {
  constexpr std::size_t kRun = 512;  // The score is found for each run, and the place only in the best run.
  const auto score = [&](std::size_t column) {
    return Short((row[column] - penalty[column]) & masks[column]);
  };
  Short best = kShortPadding;
  std::size_t best_run = 0;
  for (std::size_t first = 0; first < row.size(); first += kRun) {
    const std::size_t last = std::min(row.size(), first + kRun);
    Short highest = kShortPadding;
    for (std::size_t column = first; column < last; ++column) highest = std::max(highest, score(column));
    best_run = highest > best ? first : best_run;
    best = std::max(best, highest);
  }
  const auto size = static_cast<Short>(std::min(kRun, row.size() - best_run));
  Short place = size - 1, at = 0;
  for (std::size_t column = best_run; column < best_run + size; ++column, ++at) {
    const Short found = score(column) == best ? at : size;
    place = std::min(place, found);
  }
  return static_cast<std::int32_t>(best_run + place);
}

UMTKIT_VECTORISED void offer_row(std::span<const Short> row, Short number, Short penalty, const Short* masks,
                                 Short* scores, Short* winners) {
#pragma omp simd
  for (std::size_t column = 0; column < row.size(); ++column) {
    const Short score = Short(row[column] - penalty) & masks[column], best = scores[column];
    const Short winner = winners[column];
    winners[column] = score > best ? number : winner;
    scores[column] = score > best ? score : best;
  }
}

}  // namespace

// A block's rows are written as a whole run, wherever the block starts.
ShortNeighbours::ShortNeighbours(std::size_t rows, std::size_t columns)
    : of_rows(kNearest * (rows + kShortRun), kShortPadding),
      of_columns(kNearest * padded_columns(columns), kShortPadding),
      rows_(rows),
      columns_(columns) {
  if (rows == 0 || columns == 0) throw std::invalid_argument("there is nothing to match");
}

void ShortNeighbours::add(MatrixView<const Short> block) {
  if (block.columns != padded_columns(columns_) || next_row_ + block.rows > rows_)
    throw std::invalid_argument("the block is not the next one of this matrix");
  collect({block, &of_rows[next_row_], of_columns.data(), rows_ + kShortRun});
  next_row_ += block.rows;
}

ShortMatches::ShortMatches(std::span<const Short> row_penalty, std::span<const Short> column_penalty,
                           float keep, std::uint64_t seed)
    : of_columns(column_penalty.size()),
      row_penalty_(row_penalty.begin(), row_penalty.end()),
      column_penalty_(column_penalty.begin(), column_penalty.end()),
      column_scores_(column_penalty.size(), kShortPadding),
      masks_(kMaskPlaces + column_penalty.size()),
      random_(seed) {
  if (row_penalty.empty() || column_penalty.empty()) throw std::invalid_argument("there is nothing to match");
  for (Short& mask : masks_) mask = -Short{random_.uniform() < keep};
}

void ShortMatches::add(MatrixView<const Short> block) {
  const std::size_t columns = column_penalty_.size(), first = of_rows.size();
  if (block.columns != padded_columns(columns) || first + block.rows > row_penalty_.size() ||
      block.rows > kMostRows)
    throw std::invalid_argument("the block is not the next one of this matrix");
  std::vector<Short> winners(columns, -1);
  for (Short row = 0; row < Short(block.rows); ++row) {
    const std::span<const Short> values = block[row].first(columns);
    of_rows.push_back(best_column(values, column_penalty_.data(), &masks_[random_.below(kMaskPlaces)]));
    offer_row(values, row, row_penalty_[first + row], &masks_[random_.below(kMaskPlaces)],
              column_scores_.data(), winners.data());
  }
  for (std::size_t column = 0; column < columns; ++column) {
    const std::int32_t old = of_columns[column];
    of_columns[column] = winners[column] < 0 ? old : static_cast<std::int32_t>(first) + winners[column];
  }
}

}  // namespace umtkit
