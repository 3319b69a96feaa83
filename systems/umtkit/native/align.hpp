// Word alignment: IBM Model 2 with a diagonal prior (Dyer, Chahuneau and Smith 2013).
#pragma once

#include "ragged.hpp"

namespace umtkit {

// For each word of `target`, in order, the position in its source sentence that it is aligned to, or -1.
std::vector<std::int32_t> align(RaggedView source, RaggedView target, int iterations);

}  // namespace umtkit
