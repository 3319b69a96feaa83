#include "model.hpp"

#include <stdexcept>

namespace umtkit {

Model::Model(const PhraseTableView& table, int longest_source, const NgramModel& lm,
             std::span<const float> weights)
    : table(table), longest_source(longest_source), lm(lm), weights(weights) {
  if (weights.size() != index(kReordering) + table.reordering.columns)
    throw std::invalid_argument("there must be one weight for each feature");
}

}  // namespace umtkit
