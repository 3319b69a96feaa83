// Helpers that call none of the C library's functions that functions.cpp replaces.
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace umtbench {

using Path = char[PATH_MAX];

inline bool starts_with(const char* text, const char* start) {
  return strncmp(text, start, strlen(start)) == 0;
}

// Only the first `length` characters of `folder` are used.
inline bool is_under(const char* path, const char* folder, size_t length) {
  return length > 0 && strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

inline int open_untraced(const char* path, int flags, int folder = AT_FDCWD) {
  return syscall(SYS_openat, folder, path, flags | O_CLOEXEC);
}

inline void close_untraced(int descriptor) { syscall(SYS_close, descriptor); }

// Returns false unless `link` is a link to an absolute path.
inline bool read_link(const char* link, Path& target, int folder = AT_FDCWD) {
  ssize_t length = syscall(SYS_readlinkat, folder, link, target, sizeof target - 1);
  target[length < 0 ? 0 : length] = '\0';
  return target[0] == '/';
}

inline bool path_of(int descriptor, Path& path) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  return read_link(link, path);
}

}  // namespace umtbench
