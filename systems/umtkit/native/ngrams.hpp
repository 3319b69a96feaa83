// Numbering the n-grams of a text, one order at a time.
#pragma once

#include "ragged.hpp"

namespace umtkit {

// The n-grams of one order, numbered by prefix and then by last word.
struct Ngrams {
  std::vector<std::int32_t> ending_at;  // for each token, or -1 if its row is too short
  std::vector<std::int32_t> prefix, suffix, word, count;
};

// `shorter` is `ending_at` of the order below, which has `count` n-grams.
Ngrams extend_ngrams(RaggedView text, std::span<const std::int32_t> shorter, std::size_t count);

}  // namespace umtkit
