// phrase2vec (Artetxe, Labaka and Agirre 2018): skip-gram in which n-grams have input vectors too.
#pragma once

#include "ragged.hpp"

namespace umtkit {

struct SkipgramSettings {
  int dimensions, window, negatives, epochs;
  float rate;
  std::uint64_t seed;
  int threads;  // Threads update without locks, so a run with several of them is not reproducible.
};

// Items are numbered words first, then n-grams. ngrams[t][n - 2] is the n-gram that starts at token t of the
// text, or -1. `keep` is each item's chance to survive subsampling, and `noise` each word's weight as a
// negative sample. Returns the input vectors, a row for each item.
std::vector<float> train_skipgram(RaggedView text, MatrixView<const Word> ngrams, std::span<const float> keep,
                                  std::span<const float> noise, const SkipgramSettings& settings);

}  // namespace umtkit
