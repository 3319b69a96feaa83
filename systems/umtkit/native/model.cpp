#include "model.hpp"

#include <algorithm>
#include <stdexcept>

namespace umtkit {

Model::Model(const PhraseTableView& table, const NgramModel& lm, std::span<const float> weights)
    : table(table), lm(lm), weights(weights) {
  if (weights.size() != index(kReordering) + table.reordering.columns)
    throw std::invalid_argument("there must be one weight for each feature");
  for (std::size_t row = 0; row < table.sources.size(); ++row) {
    if (std::size_t(hashes_.intern(hash_words(table.sources[row]))) == rows_.size())
      rows_.push_back(static_cast<std::int32_t>(row));
    longest_source = std::max(longest_source, static_cast<int>(table.sources[row].size()));
  }
}

std::int32_t Model::find(Words phrase) const {
  const std::int32_t id = hashes_.find(hash_words(phrase));
  return id == Interner::kMissing ? id : rows_[id];
}

}  // namespace umtkit
