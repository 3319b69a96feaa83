// Counting the words that occur near each word.
#pragma once

#include "sparse.hpp"

namespace umtkit {

// A word has the row row_of[word] and the column column_of[word]. It has none if that number is out of range.
// A context at offsets[i] from a word counts weights[i]. The line boundary is the context of a line's first
// and last words at offsets -1 and 1, and its column is the last of column_of.
Sparse count_windows(RaggedView text, Words row_of, std::size_t rows, Words column_of, std::size_t width,
                     Words offsets, std::span<const float> weights);

}  // namespace umtkit
