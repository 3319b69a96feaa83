// The softmax and the top-k of a step of neural search, computed together while each row is in the cache.
#pragma once

#include "ragged.hpp"

namespace umtkit {

using Bfloat16 = std::uint16_t;  // the high half of a float

struct Extensions {
  std::vector<float> totals;
  std::vector<std::int64_t> places;
};

// Each sentence's `count` highest values of score + log(probability), best first, and their places, which are
// hypothesis * symbols + symbol. A place that nothing fills has the value -infinity and the symbol `end`.
//
// Each model's logits have a row for each hypothesis of each sentence, and the models' probabilities are
// averaged. A sentence may continue with any symbol that is `allowed`, or only with `end` if it is `full`.
template <class Logit>
Extensions best_extensions(std::vector<MatrixView<const Logit>> logits, MatrixView<const float> scores,
                           std::span<const bool> allowed, std::span<const bool> full, std::size_t end,
                           std::size_t count, int threads);

}  // namespace umtkit
