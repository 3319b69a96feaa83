// Phrase extraction: finding every phrase pair that is consistent with the word alignment.
#pragma once

#include "buckets.hpp"
#include "lexical_weights.hpp"

namespace umtkit {

// A phrase, stored as its position and length in a text.
class Place {
 public:
  static constexpr int kMaxLength = 0xff;

  Place() = default;
  Place(std::int64_t start, int length) : bits_(start << 8 | length) {}

  Words in(RaggedView text) const { return text.values.subspan(bits_ >> 8, bits_ & kMaxLength); }
  auto operator<=>(const Place&) const = default;

 private:
  std::int64_t bits_;
};

struct Occurrence {
  std::uint64_t source_hash, target_hash;
  Place source, target;
  std::uint32_t alignment;  // a hash of the links inside the pair
  float source_lex, target_lex;
  std::uint16_t previous, next;  // its orientations to the previous and the next phrase
};

// The occurrences in sentences [begin, end), grouped by the hash of their target phrase. `links` has the
// format that `symmetrise` returns.
Bucketed find_occurrences(RaggedView source, RaggedView target, RaggedView links,
                          const LexicalWeights& weights, std::size_t begin, std::size_t end, int max_length,
                          std::size_t buckets);

}  // namespace umtkit
