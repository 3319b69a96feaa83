// The functions of the C library that this library replaces. On Linux, a local command has it in LD_PRELOAD.
// So it sees what sitecustomize.py cannot: shell scripts, other languages, and compiled code inside Python.
//
// It runs inside any program, and between fork and exec. So it takes no lock of its own, allocates only when
// it is loaded, and needs no C++ library, whose version might not suit the program.

#include <dirent.h>
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "links.hpp"
#include "trace.hpp"

namespace umtbench {
namespace {

Kind kind_of(int flags) {
  if (flags & O_PATH) return kTest;
  if (flags & (O_WRONLY | O_TRUNC | O_APPEND)) return kWrite;
  if (flags & (O_RDWR | O_CREAT)) return kUpdate;
  return flags & O_DIRECTORY ? kTest : kRead;
}

Kind kind_of(const char* mode) {
  if (mode[0] != 'r') return kWrite;
  return strchr(mode, '+') ? kUpdate : kRead;
}

Kind kind_of_program(const char* name) { return strchr(name, '/') ? kRun : kProgram; }

// Hides that an entry is a link. The program then asks for its type with one of the functions below.
template <class Entry>
Entry* with_link_unknown(Entry* entry) {
  if (entry && entry->d_type == DT_LNK && treats_links_as_files()) entry->d_type = DT_UNKNOWN;
  return entry;
}

}  // namespace

// clang-format off
// These start a definition of the function `name`. After REPLACE, UNTRACED(Result, name) is the original.
#define REPLACE_WHOLLY(Result, name, ...) \
  extern "C" __attribute__((visibility("default"))) Result traced_##name(__VA_ARGS__) __asm__(#name); \
  Result traced_##name(__VA_ARGS__)
#define REPLACE(Result, name, ...) \
  static std::atomic<void*> next_##name; \
  REPLACE_WHOLLY(Result, name, __VA_ARGS__)
#define UNTRACED(Result, name) \
  reinterpret_cast<Result (*)(...)>(next_##name ? next_##name.load() : (next_##name = dlsym(RTLD_NEXT, #name)))

// Most functions have several names: for large files, and for builds with _FORTIFY_SOURCE.
#define OPEN(name) \
  REPLACE(int, name, const char* path, int flags, int mode) { \
    path = past_link(path, AT_FDCWD); \
    note(kind_of(flags), path); \
    return UNTRACED(int, name)(path, flags, mode); \
  }
OPEN(open) OPEN(open64) OPEN(__open_2) OPEN(__open64_2)

#define OPEN_AT(name) \
  REPLACE(int, name, int folder, const char* path, int flags, int mode) { \
    path = past_link(path, folder); \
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

// These pass on their further arguments unread, whether those are numbers or pointers.
#define WITH_PATH(Result, name, kind) \
  REPLACE(Result, name, const char* path, void* second, void* third, void* fourth) { \
    if (kind == kTest) path = past_link(path, AT_FDCWD); \
    note(kind, path); \
    return UNTRACED(Result, name)(path, second, third, fourth); \
  }
#define WITH_PATH_AT(Result, name, kind) \
  REPLACE(Result, name, int folder, const char* path, void* third, void* fourth, void* fifth) { \
    if (kind == kTest) path = past_link(path, folder); \
    note(kind, path, folder); \
    return UNTRACED(Result, name)(folder, path, third, fourth, fifth); \
  }
WITH_PATH(int, creat, kWrite) WITH_PATH(int, creat64, kWrite)
WITH_PATH(int, chmod, kStatus) WITH_PATH_AT(int, fchmodat, kStatus)
WITH_PATH(int, mkdir, kReplace) WITH_PATH_AT(int, mkdirat, kReplace)
WITH_PATH(int, unlink, kReplace) WITH_PATH(int, remove, kReplace) WITH_PATH_AT(int, unlinkat, kReplace)
WITH_PATH(DIR*, opendir, kList) WITH_PATH(int, scandir, kList) WITH_PATH(int, scandir64, kList)
// A static program does not load this library, so its parent records it.
WITH_PATH(int, execv, kRun) WITH_PATH(int, execve, kRun) WITH_PATH(int, execvp, kind_of_program(path))
WITH_PATH(int, access, kTest) WITH_PATH_AT(int, faccessat, kTest) WITH_PATH(int, chdir, kTest)
WITH_PATH(ssize_t, readlink, kTest) WITH_PATH_AT(ssize_t, readlinkat, kTest)
WITH_PATH(char*, realpath, kTest) WITH_PATH(char*, __realpath_chk, kTest)

// Programs built before glibc 2.33 call the `xstat` names, and later ones the others. Which of them `dlsym`
// finds depends on the version, so all go straight to the kernel. Here the kernel's `struct stat` is glibc's.
#if defined(__x86_64__) || defined(__aarch64__)
#define STAT(name, flags) \
  REPLACE_WHOLLY(int, name, const char* path, void* status) { return stat_at(AT_FDCWD, path, status, flags); }
#define XSTAT(name, flags) \
  REPLACE_WHOLLY(int, name, int, const char* path, void* status) { \
    return stat_at(AT_FDCWD, path, status, flags); \
  }
#define STAT_AT(name, ...) \
  REPLACE_WHOLLY(int, name, __VA_OPT__(__VA_ARGS__, ) int folder, const char* path, void* status, int flags) { \
    return stat_at(folder, path, status, flags); \
  }
static int stat_at(int folder, const char* path, void* status, int flags) {
  path = past_link(path, folder);
  note(kTest, path, folder);
  return syscall(SYS_newfstatat, folder, path, status, flags);
}
STAT(stat, 0) STAT(stat64, 0) STAT(lstat, AT_SYMLINK_NOFOLLOW) STAT(lstat64, AT_SYMLINK_NOFOLLOW)
XSTAT(__xstat, 0) XSTAT(__xstat64, 0)
XSTAT(__lxstat, AT_SYMLINK_NOFOLLOW) XSTAT(__lxstat64, AT_SYMLINK_NOFOLLOW)
STAT_AT(fstatat) STAT_AT(fstatat64) STAT_AT(__fxstatat, int) STAT_AT(__fxstatat64, int)
#endif
#if __GLIBC__ == 2 && __GLIBC_MINOR__ >= 28
WITH_PATH_AT(int, statx, kTest)
#endif

REPLACE(DIR*, fdopendir, int folder) {
  note(kList, ".", folder);
  return UNTRACED(DIR*, fdopendir)(folder);
}
REPLACE(dirent*, readdir, DIR* folder) { return with_link_unknown(UNTRACED(dirent*, readdir)(folder)); }
REPLACE(dirent64*, readdir64, DIR* folder) { return with_link_unknown(UNTRACED(dirent64*, readdir64)(folder)); }

// `kind` says what happens to the old name. A new hard link also changes the status of its file.
#define NEW_NAME(name, kind) \
  REPLACE(int, name, const char* from, const char* to) { \
    note(kind, from); \
    if (kind == kRead) note(kStatus, from); \
    note(kReplace, to); \
    return UNTRACED(int, name)(from, to); \
  }
#define NEW_NAME_AT(name, kind) \
  REPLACE(int, name, int old_folder, const char* from, int folder, const char* to, int flags) { \
    note(kind, from, old_folder); \
    if (kind == kRead) note(kStatus, from, old_folder); \
    note(kReplace, to, folder); \
    return UNTRACED(int, name)(old_folder, from, folder, to, flags); \
  }
NEW_NAME(rename, kReplace) NEW_NAME_AT(renameat, kReplace) NEW_NAME_AT(renameat2, kReplace)
NEW_NAME(link, kRead) NEW_NAME_AT(linkat, kRead)

REPLACE(int, symlink, const char* from, const char* to) {
  note(kReplace, to);
  return UNTRACED(int, symlink)(from, to);
}
REPLACE(int, symlinkat, const char* from, int folder, const char* to) {
  note(kReplace, to, folder);
  return UNTRACED(int, symlinkat)(from, folder, to);
}

#define SPAWN(name, kind) \
  REPLACE(int, name, void* pid, const char* path, void* actions, void* options, void* words, void* env) { \
    note(kind, path); \
    return UNTRACED(int, name)(pid, path, actions, options, words, env); \
  }
SPAWN(posix_spawn, kRun) SPAWN(posix_spawnp, kind_of_program(path))

}  // namespace umtbench
