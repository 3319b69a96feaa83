// Sorting a few keys, without the mispredicted branches of a comparison sort.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace umtkit {

class RisingOrder {
 public:
  // The places of the keys, from the lowest key. Equal keys keep their order. Valid until the next call.
  std::span<const std::int32_t> of(std::span<const std::uint64_t> keys);

 private:
  std::vector<std::int32_t> order_, lower_;
};

}  // namespace umtkit
