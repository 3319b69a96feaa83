// Asking for memory before it is needed.
#pragma once

namespace umtkit {

// GCC deletes calls to a function that does nothing but `__builtin_prefetch`. The empty `asm` prevents that.
template <int kLocality = 3>
inline void prefetch_at(const void* address) {
  __builtin_prefetch(address, 0, kLocality);
  asm volatile("");
}

}  // namespace umtkit
