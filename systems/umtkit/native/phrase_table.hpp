// A phrase table as flat arrays, which may be on disk. Scores are natural logarithms.
#pragma once

#include "ragged.hpp"

namespace umtkit {

enum Orientation { kMonotone, kSwap, kDiscontinuous, kOrientations };

struct PhraseTableView {
  static constexpr std::int64_t kMissing = -1;

  std::span<const std::uint64_t> keys;  // `hash_words` of each source phrase, in rising order
  std::span<const std::int64_t> first;  // source s has the entries [first[s], first[s + 1])
  RaggedView targets;                   // a row for each entry, as in the two matrices
  MatrixView<const float> scores;
  MatrixView<const float> reordering;  // orientations to the previous phrase, then to the next; or no columns

  // The number of the source phrase that has this hash, or kMissing.
  std::int64_t find(std::uint64_t key) const;

  // Prefetches the keys that `find` reads in one of its first two steps. Step 1 reads the key of step 0.
  void prefetch(std::uint64_t key, int step) const;
};

struct PhraseTable {
  std::vector<std::uint64_t> keys;
  Ragged sources;
  std::vector<std::int64_t> first{0};
  Ragged targets;
  std::vector<float> scores, reordering;
};

std::vector<std::uint64_t> hash_rows(RaggedView rows);

// The entry of each pair of a source and a target phrase, or kMissing.
std::vector<std::int64_t> find_entries(PhraseTableView table, RaggedView sources, RaggedView targets);

}  // namespace umtkit
