// The entries of an ARPA file, as bytes.
#pragma once

#include "buckets.hpp"

namespace umtkit {

// Returns a line for each row of `ngrams`. Word w is spelled letters[starts[w], starts[w + 1]). Logarithms
// are natural, and are written in base 10. For the highest order, `backoff` is empty.
std::vector<std::uint8_t> arpa_entries(MatrixView<const Word> ngrams, std::span<const float> log_prob,
                                       std::span<const float> backoff, Bytes letters,
                                       std::span<const std::int64_t> starts);

}  // namespace umtkit
