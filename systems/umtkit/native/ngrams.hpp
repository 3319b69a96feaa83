// Numbering the n-grams of a text, one order at a time, and finding them by their keys.
#pragma once

#include "hashing.hpp"

namespace umtkit {

// The n-grams of one order, numbered by prefix and then by last word.
struct Ngrams {
  std::vector<std::int32_t> ending_at;  // for each token, or -1 if its row is too short
  std::vector<std::int32_t> prefix, suffix, word, count;
};

// `shorter` is `ending_at` of the order below, which has `count` n-grams.
Ngrams extend_ngrams(RaggedView text, std::span<const std::int32_t> shorter, std::size_t count);

// Distinct keys, numbered from `first` in the order given.
struct KeyIndex {
  KeyIndex(std::span<const std::int64_t> keys, std::int32_t first_number) : first(first_number) {
    for (std::int64_t key : keys) places.intern(key);
  }

  std::int32_t first;
  Interner places;
};

// The number of each key, or -1.
std::vector<std::int32_t> find_keys(const KeyIndex& index, std::span<const std::int64_t> keys);

}  // namespace umtkit
