// Translation of many sentences into lists of distinct candidates.
#pragma once

#include "search.hpp"

namespace umtkit {

// A row for each candidate; the candidates of a sentence are adjacent, best first.
struct Candidates {
  std::vector<std::int32_t> sentence;
  Ragged words;
  Ragged spans;  // the length of each source phrase that was used
  std::vector<float> scores, features;
};

// Gives each sentence from 1 to `n_best` candidates. The result does not depend on the number of threads.
Candidates decode(const Model& model, const SearchSettings& settings, RaggedView sentences,
                  std::size_t n_best, int threads);

}  // namespace umtkit
