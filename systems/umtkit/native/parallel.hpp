// Threads and vector instructions.
#pragma once

#include <future>
#include <vector>

// Compiles a function for AVX-512, for AVX2 and for neither; the loader picks one, so a wheel stays portable.
// The loader does that before ThreadSanitizer has started, so a build with it has only one variant.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(__SANITIZE_THREAD__)
#define UMTKIT_VECTORISED \
  __attribute__((flatten, target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
// For a variant that is called only if `__builtin_cpu_supports("x86-64-v4")`.
#define UMTKIT_AVX512 __attribute__((flatten, target("arch=x86-64-v4,prefer-vector-width=512")))
// Likewise for "x86-64-v3".
#define UMTKIT_AVX2 __attribute__((flatten, target("arch=x86-64-v3")))
#else
#define UMTKIT_VECTORISED
#endif

namespace umtkit {

// Calls work(0), ..., work(threads - 1) in parallel, and rethrows any exception.
template <class Work>
void run_threads(int threads, const Work& work) {
  std::vector<std::future<void>> others;
  for (int thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, [&work, thread] { work(thread); }));
  work(0);
  for (auto& other : others) other.get();
}

}  // namespace umtkit
