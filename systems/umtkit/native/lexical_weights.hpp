// Lexical weighting (Koehn, Och and Marcu 2003), word by word.
#pragma once

#include <array>

#include "hashing.hpp"

namespace umtkit {

class LexicalWeights {
 public:
  // Counts the links of a text. A word without a link is paired with NULL.
  LexicalWeights(RaggedView source, RaggedView target, RaggedView links);

  // Returns the weight of each word of a sentence pair from that text, source side first. It is the log of
  // the mean of w(word | other) over the words linked to it, or the log of w(word | NULL).
  std::array<std::vector<float>, 2> of_words(Words source, Words target, Words links) const;

 private:
  Interner pairs_;
  std::vector<std::int64_t> joint_;
  std::array<std::vector<std::int64_t>, 2> totals_;  // by side, then by word + 1
};

}  // namespace umtkit
