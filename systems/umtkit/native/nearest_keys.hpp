// Each query's best keys, by a search with rounded vectors whose best results are then scored exactly.
#pragma once

#include "ragged.hpp"

namespace umtkit {

struct NearestKeys {
  std::vector<std::int32_t> keys;  // k for each query, best first. Ties go to the earlier key.
  std::vector<float> scores;
};

// A key's score is its product with the query, minus its penalty. No vector may be longer than 1, and no
// penalty larger than a half. It needs ByteProducts::supported().
NearestKeys nearest_keys(MatrixView<const float> queries, MatrixView<const float> keys,
                         std::span<const float> penalties, std::size_t k);

}  // namespace umtkit
