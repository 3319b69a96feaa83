// The log-linear model that the decoder searches.
#pragma once

#include "ngram_model.hpp"
#include "phrase_table.hpp"

namespace umtkit {

// The features that follow the table's scores in a weight vector. The six reordering ones are optional.
enum Feature { kLanguageModel, kWordPenalty, kPhrasePenalty, kDistortion, kReordering };

// The score of copying a word. It is not tuned.
inline constexpr float kCopyScore = -100;

class Model {
 public:
  Model(const PhraseTableView& table, int longest_source, const NgramModel& lm,
        std::span<const float> weights);

  std::size_t index(int feature) const { return table.scores.columns + feature; }
  float weight(int feature) const { return weights[index(feature)]; }
  bool has_reordering() const { return table.reordering.columns != 0; }

  const PhraseTableView table;
  const int longest_source;
  const NgramModel& lm;
  const std::span<const float> weights;
};

// The orientation of the source span [start, end) relative to the span translated just before it.
inline Orientation orientation(int previous_start, int previous_end, int start, int end) {
  // This chooses without a branch, which would often be mispredicted. The two cases exclude each other.
  const bool monotone = start == previous_end, swap = end == previous_start;
  return Orientation(monotone * kMonotone + swap * kSwap + (1 - monotone - swap) * kDiscontinuous);
}

}  // namespace umtkit
