// The functions of the C library that this library replaces. On Linux, a local command has it in LD_PRELOAD.
// So it sees what sitecustomize.py cannot: shell scripts, other languages, and compiled code inside Python.
//
// It runs inside any program, and between fork and exec. So it takes no lock of its own, allocates only when
// it is loaded, and needs no C++ library, whose version might not suit the program.

#include <dirent.h>
#include <dlfcn.h>

#include <atomic>

#include "links.hpp"
#include "trace.hpp"

namespace umtbench {
namespace {

Kind kind_of(int flags) {
  if (flags & O_PATH) return kTest;
  if (flags & (O_WRONLY | O_TRUNC | O_APPEND)) return kWrite;
  if (flags & (O_RDWR | O_CREAT)) return kUpdate;
  return flags & O_DIRECTORY ? kList : kRead;
}

Kind kind_of(const char* mode) {
  if (mode[0] != 'r') return kWrite;
  return strchr(mode, '+') ? kUpdate : kRead;
}

void note_on_path(const char* program) { note(strchr(program, '/') ? kRun : kProgram, program); }

// A program that is not told an entry's type asks for it with one of the functions below.
template <class Entry>
Entry* with_link_unknown(Entry* entry) {
  if (entry && entry->d_type == DT_LNK && treats_links_as_files()) entry->d_type = DT_UNKNOWN;
  return entry;
}

}  // namespace

// clang-format off
// Starts a definition of the function `name`. In its body, UNTRACED(Result, name) is the C library's own.
#define REPLACE(Result, name, ...) \
  static std::atomic<void*> next_##name; \
  extern "C" __attribute__((visibility("default"))) Result traced_##name(__VA_ARGS__) __asm__(#name); \
  Result traced_##name(__VA_ARGS__)
#define UNTRACED(Result, name) \
  reinterpret_cast<Result (*)(...)>(next_##name ? next_##name.load() : (next_##name = dlsym(RTLD_NEXT, #name)))

// Most functions have several names: for large files, and for builds with _FORTIFY_SOURCE.
#define OPEN(name) \
  REPLACE(int, name, const char* path, int flags, int mode) { \
    Path original; \
    path = past_link(path, AT_FDCWD, original); \
    note(kind_of(flags), path); \
    return UNTRACED(int, name)(path, flags, mode); \
  }
OPEN(open) OPEN(open64) OPEN(__open_2) OPEN(__open64_2)

#define OPEN_AT(name) \
  REPLACE(int, name, int folder, const char* path, int flags, int mode) { \
    Path original; \
    path = past_link(path, folder, original); \
    note(kind_of(flags), path, folder); \
    return UNTRACED(int, name)(folder, path, flags, mode); \
  }
OPEN_AT(openat) OPEN_AT(openat64) OPEN_AT(__openat_2) OPEN_AT(__openat64_2)

#define OPEN_STREAM(name) \
  REPLACE(FILE*, name, const char* path, const char* mode, FILE* reused) { \
    note(kind_of(mode), path); \
    return UNTRACED(FILE*, name)(path, mode, reused); \
  }
OPEN_STREAM(fopen) OPEN_STREAM(fopen64) OPEN_STREAM(freopen) OPEN_STREAM(freopen64)

#define CREATE(name) \
  REPLACE(int, name, const char* path, int mode) { \
    note(kWrite, path); \
    return UNTRACED(int, name)(path, mode); \
  }
CREATE(creat) CREATE(creat64)

REPLACE(DIR*, opendir, const char* path) {
  note(kList, path);
  return UNTRACED(DIR*, opendir)(path);
}
REPLACE(dirent*, readdir, DIR* folder) { return with_link_unknown(UNTRACED(dirent*, readdir)(folder)); }
REPLACE(dirent64*, readdir64, DIR* folder) { return with_link_unknown(UNTRACED(dirent64*, readdir64)(folder)); }

#define NEW_NAME(name) \
  REPLACE(int, name, const char* from, const char* to) { \
    note(kReplace, to); \
    return UNTRACED(int, name)(from, to); \
  }
NEW_NAME(rename) NEW_NAME(link) NEW_NAME(symlink)

#define NEW_NAME_AT(name) \
  REPLACE(int, name, int old_folder, const char* from, int folder, const char* to, int flags) { \
    note(kReplace, to, folder); \
    return UNTRACED(int, name)(old_folder, from, folder, to, flags); \
  }
NEW_NAME_AT(renameat) NEW_NAME_AT(renameat2) NEW_NAME_AT(linkat)

REPLACE(int, symlinkat, const char* from, int folder, const char* to) {
  note(kReplace, to, folder);
  return UNTRACED(int, symlinkat)(from, folder, to);
}

// A static program does not load this library, so its parent notes it.
#define EXECUTE(name, noting) \
  REPLACE(int, name, const char* path, void* words, void* environment) { \
    noting; \
    return UNTRACED(int, name)(path, words, environment); \
  }
EXECUTE(execv, note(kRun, path)) EXECUTE(execve, note(kRun, path)) EXECUTE(execvp, note_on_path(path))

#define SPAWN(name, noting) \
  REPLACE(int, name, void* pid, const char* path, void* actions, void* options, void* words, void* environment) { \
    noting; \
    return UNTRACED(int, name)(pid, path, actions, options, words, environment); \
  }
SPAWN(posix_spawn, note(kRun, path)) SPAWN(posix_spawnp, note_on_path(path))

// These pass on their further arguments unread, whether they are numbers or pointers.
#define TEST(name) \
  REPLACE(int, name, const char* path, void* second) { \
    Path original; \
    path = past_link(path, AT_FDCWD, original); \
    note(kTest, path); \
    return UNTRACED(int, name)(path, second); \
  }
#define TEST_AT(name) \
  REPLACE(int, name, int folder, const char* path, void* third, void* fourth, void* fifth) { \
    Path original; \
    path = past_link(path, folder, original); \
    note(kTest, path, folder); \
    return UNTRACED(int, name)(folder, path, third, fourth, fifth); \
  }
TEST(access) TEST_AT(faccessat)
// An older glibc has none of these, and programs such as Java look for them to learn that.
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 33
TEST(stat) TEST(stat64) TEST(lstat) TEST(lstat64) TEST_AT(fstatat) TEST_AT(fstatat64) TEST_AT(statx)
#endif

}  // namespace umtbench
