// Hashes, a probing table, and random numbers that are the same under every standard library.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "huge_pages.hpp"
#include "prefetch.hpp"
#include "ragged.hpp"

namespace umtkit {

inline constexpr std::uint64_t kGolden = 0x9e3779b97f4a7c15ULL;

// The finaliser of SplitMix64 (Steele, Lea and Flood 2014).
inline std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

inline std::uint64_t combine(std::uint64_t hash, std::uint64_t value) { return mix(hash + kGolden + value); }

inline std::uint64_t pack(std::int32_t high, std::int32_t low) {
  return std::uint64_t{static_cast<std::uint32_t>(high)} << 32 | static_cast<std::uint32_t>(low);
}

// An unsigned number that has the same order as the score.
inline std::uint32_t ordered_bits(float score) {
  const auto bits = std::bit_cast<std::int32_t>(score);
  return bits ^ (bits >> 31 | std::numeric_limits<std::int32_t>::min());
}

inline std::uint64_t hash_words(Words words) {
  std::uint64_t hash = 0;
  for (Word word : words) hash = combine(hash, word);
  return hash;
}

// A polynomial hash of some words. The hash of a sentence is the same however it is cut into phrases.
struct PhraseHash {
  std::uint64_t value = 0, factor = 1;

  void add(Word word) {
    value = value * kGolden + combine(0, word);
    factor *= kGolden;
  }
  std::uint64_t after(std::uint64_t earlier) const { return earlier * factor + value; }
};

// Maps a hash to a number from 0 to size - 1, keeping the order of hashes.
inline std::size_t scale(std::uint64_t hash, std::size_t size) {
  return static_cast<std::size_t>(static_cast<unsigned __int128>(hash) * size >> 64);
}

class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(mix(seed)) {}
  std::uint64_t next() { return mix(state_ += kGolden); }
  float uniform() { return static_cast<float>(next() >> 40) * 0x1p-24f; }
  std::uint32_t below(std::uint32_t bound) { return ((next() >> 32) * bound) >> 32; }

 private:
  std::uint64_t state_;
};

// The filter takes two bytes for each key, so it fits in the CPU cache when a table of the keys does not.
class BloomFilter {
 public:
  explicit BloomFilter(std::size_t keys) : words_(keys / 4 + 1) {}

  void add(std::uint64_t hash) { words_[scale(hash, words_.size())] |= bits(hash); }
  void prefetch(std::uint64_t hash) const { prefetch_at(&words_[scale(hash, words_.size())]); }
  bool may_hold(std::uint64_t hash) const { return (~words_[scale(hash, words_.size())] & bits(hash)) == 0; }

 private:
  static std::uint64_t bits(std::uint64_t hash) {
    return std::uint64_t{1} << (hash >> 20 & 63) | std::uint64_t{1} << (hash >> 26 & 63) |
           std::uint64_t{1} << (hash >> 32 & 63);
  }

  HugeVector<std::uint64_t> words_;
};

// Numbers 64-bit keys 0, 1, 2, ... in the order in which they are first seen.
class Interner {
 public:
  static constexpr std::int32_t kMissing = -1;

  std::int32_t size() const { return size_; }
  std::int32_t find(std::uint64_t key) const { return slots_[locate(key)].id; }

  void clear() {
    std::fill(slots_.begin(), slots_.end(), Slot{});
    size_ = 0;
  }
  void prefetch(std::uint64_t key) const { prefetch_at(&slots_[mix(key) & (slots_.size() - 1)]); }

  std::int32_t intern(std::uint64_t key) {
    if (2 * static_cast<std::size_t>(size_) >= slots_.size()) grow();
    Slot& slot = slots_[locate(key)];
    if (slot.id == kMissing) slot = {key, size_++};
    return slot.id;
  }

 private:
  struct [[gnu::packed, gnu::aligned(4)]] Slot {
    std::uint64_t key = 0;
    std::int32_t id = kMissing;
  };

  std::size_t locate(std::uint64_t key) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = mix(key) & mask;
    while (slots_[at].id != kMissing && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    HugeVector<Slot> old(2 * slots_.size());
    old.swap(slots_);
    for (const Slot& slot : old)
      if (slot.id != kMissing) slots_[locate(slot.key)] = slot;
  }

  HugeVector<Slot> slots_ = HugeVector<Slot>(64);
  std::int32_t size_ = 0;
};

}  // namespace umtkit
