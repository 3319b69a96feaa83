// A phrase table as flat arrays. Scores are natural logarithms.
#pragma once

#include "ragged.hpp"

namespace umtkit {

enum Orientation { kMonotone, kSwap, kDiscontinuous, kOrientations };

struct PhraseTableView {
  RaggedView sources;                   // the distinct source phrases
  std::span<const std::int64_t> first;  // source s owns entries [first[s], first[s + 1])
  RaggedView targets;                   // a row for each entry, as in the two matrices
  MatrixView<const float> scores;
  MatrixView<const float> reordering;  // orientations to the previous phrase, then to the next; or no columns
};

struct PhraseTable {
  Ragged sources;
  std::vector<std::int64_t> first{0};
  Ragged targets;
  std::vector<float> scores, reordering;
};

}  // namespace umtkit
