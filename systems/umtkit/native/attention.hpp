// Multi-head attention for a step of neural search, which reads keys and values where they are stored.
#pragma once

#include "ragged.hpp"

namespace umtkit {

// A row of `memory` is a key followed by its value. Row i of `queries` starts with a query of the same width,
// which attends to the rows that entries[i] names, except for negative entries. Each query gives a row of the
// result, which is zero if the query attends to nothing.
std::vector<float> attend(MatrixView<const float> queries, MatrixView<const float> memory,
                          MatrixView<const std::int32_t> entries, std::size_t heads, int threads);

}  // namespace umtkit
