#include "rising_order.hpp"

#include <algorithm>
#include <numeric>

#include "parallel.hpp"

namespace umtkit {
namespace {

constexpr std::size_t kMostCounted = 256;  // Counting compares every pair of keys.
constexpr std::size_t kRun = 32;           // keys whose counts stay in registers

UMTKIT_VECTORISED void count_lower(std::span<const std::uint64_t> keys, std::int32_t* lower) {
  // Processors compare signed numbers faster.
  const auto with_sign = [](std::uint64_t key) { return static_cast<std::int64_t>(key ^ 1ULL << 63); };
  for (std::size_t first = 0; first < keys.size(); first += kRun) {
    std::int64_t own[kRun] = {}, counts[kRun] = {};
    const std::size_t run = std::min(kRun, keys.size() - first);
    for (std::size_t i = 0; i < run; ++i) own[i] = with_sign(keys[first + i]);
    for (std::uint64_t other : keys) {
#pragma omp simd
      for (std::size_t i = 0; i < kRun; ++i) counts[i] += with_sign(other) < own[i];
    }
    for (std::size_t i = 0; i < kRun; ++i) lower[first + i] = static_cast<std::int32_t>(counts[i]);
  }
}

}  // namespace

std::span<const std::int32_t> RisingOrder::of(std::span<const std::uint64_t> keys) {
  order_.assign(keys.size(), -1);
  if (keys.size() > kMostCounted) {
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](std::int32_t a, std::int32_t b) { return keys[a] < keys[b]; });
    return order_;
  }
  lower_.resize(keys.size() + kRun);
  count_lower(keys, lower_.data());
  for (std::int32_t place = 0; place < std::ssize(keys); ++place) {
    std::int32_t rank = lower_[place];
    while (order_[rank] >= 0) ++rank;
    order_[rank] = place;
  }
  return order_;
}

}  // namespace umtkit
