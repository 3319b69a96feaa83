// grow-diag-final-and (Koehn et al. 2005).
#pragma once

#include "ragged.hpp"

namespace umtkit {

// Row s of `forward` gives each target word's source position or -1, and of `backward` each source word's
// target position. A row of the result lists links as source, target, source, target, ... in sorted order.
Ragged symmetrise(RaggedView forward, RaggedView backward);

}  // namespace umtkit
