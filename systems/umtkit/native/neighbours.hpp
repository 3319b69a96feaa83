// Selections from the rows of a similarity matrix, in one pass each.
#pragma once

#include "ragged.hpp"

namespace umtkit {

// The columns of each row's k highest values, best first, row after row. Ties go to the earlier column.
std::vector<std::int32_t> top_columns(MatrixView<const float> similarity, std::size_t k);

// Each row's argmax of similarity - penalty[column], where each value is set to 0 with probability 1 - keep.
std::vector<std::int32_t> best_columns(MatrixView<const float> similarity, std::span<const float> penalty,
                                       float keep, std::uint64_t seed);

}  // namespace umtkit
