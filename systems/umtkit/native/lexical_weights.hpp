// Lexical weighting (Koehn, Och and Marcu 2003), word by word.
#pragma once

#include "ragged.hpp"

namespace umtkit {

// For each word of `predicted`, in order: the log of the mean of w(word | given) over the words linked to it,
// or of w(word | NULL). `side` says which number of a link, 0 or 1, is the predicted word's position.
std::vector<float> lexical_weights(RaggedView predicted, RaggedView given, RaggedView links, int side);

}  // namespace umtkit
