#include "trace.hpp"

#include <errno.h>
#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <atomic>
#include <initializer_list>

#include "paths.hpp"

namespace umtbench {
namespace {

constexpr const char* kKindNames[] = {"read", "update", "write",   "write", "list",
                                      "test", "run",    "program", "status"};

const char* trace = nullptr;  // Nothing is recorded while this is null.
const char* own_folders = "";
const char* mirror = "";
bool is_python = false;

bool is_own(const char* path) {
  for (const char* line = own_folders; *line;) {
    size_t length = strcspn(line, "\n");
    if (is_under(path, line, length)) return true;
    line += length + (line[length] == '\n');
  }
  return false;
}

bool is_installed(const char* path) {
  return strstr(path, "/site-packages") || strstr(path, "/dist-packages");
}

// Most files that a program opens are of these kinds, and the reader of the trace would ignore them.
bool never_counts(Kind kind, const char* path) {
  if (is_installed(path)) return kind == kTest || kind == kList;
  for (const char* folder :
       {"/dev/", "/etc/", "/lib/", "/lib64/", "/proc/", "/sys/", "/usr/lib/", "/usr/lib64/"}) {
    if (starts_with(path, folder)) return true;
  }
  return strstr(path, "/lib/python3.") != nullptr;
}

// Uses a table of FNV-1a hashes. If two hashes share a slot, an entry may be written twice.
bool noted_before(Kind kind, const char* path) {
  static std::atomic<uint64_t> noted[4096];
  // A program may wait for a file to appear.
  bool found = kind == kTest && syscall(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
  uint64_t hash = 0xcbf29ce484222325 + 256 * (2 * kind + found);
  for (const char* at = path; *at; ++at) hash = (hash ^ static_cast<unsigned char>(*at)) * 0x100000001b3;
  return noted[hash % 4096].exchange(hash) == hash;
}

bool make_absolute(int folder, const char* name, Path& path) {
  path[0] = '\0';
  if (name[0] != '/' &&
      !(folder == AT_FDCWD ? getcwd(path, sizeof path) != nullptr : path_of(folder, path))) {
    return false;
  }
  size_t length = strlen(path), room = sizeof path - length;
  return static_cast<size_t>(snprintf(path + length, room, length ? "/%s" : "%s", name)) < room;
}

// Python opens `folder/__pycache__/module.TAG.pyc` in place of `folder/module.py`.
void replace_bytecode_by_source(Path& path) {
  constexpr char kCache[] = "/__pycache__/";
  char* cache = strstr(path, kCache);
  if (!cache) return;
  const char* module = cache + strlen(kCache);
  size_t length = strcspn(module, ".");
  memmove(cache + 1, module, length);
  strcpy(cache + 1 + length, ".py");
}

// Returns false if there is no such file. `real` gets its path with every link followed.
bool inspect(const char* path, struct stat& status, Path* real = nullptr) {
  int descriptor = open_untraced(path, O_PATH);
  if (descriptor < 0) return false;
  bool known = fstat(descriptor, &status) == 0 && (!real || path_of(descriptor, *real));
  close_untraced(descriptor);
  return known;
}

void append(Kind kind, const struct stat* status, const char* path) {
  char start[128];
  int length = snprintf(start, sizeof start, "%s\t\t", kKindNames[kind]);
  if (status) {
    auto nanoseconds = [](timespec time) { return time.tv_sec * 1'000'000'000LL + time.tv_nsec; };
    length = snprintf(start, sizeof start, "%s\t%lld-%lld-%lld-%llu\t", kKindNames[kind],
                      static_cast<long long>(status->st_size), nanoseconds(status->st_mtim),
                      nanoseconds(status->st_ctim), static_cast<unsigned long long>(status->st_ino));
  }
  int descriptor = open_untraced(trace, O_WRONLY | O_APPEND);
  if (descriptor < 0) return;
  iovec entry[] = {{start, static_cast<size_t>(length)}, {const_cast<char*>(path), strlen(path) + 1}};
  syscall(SYS_writev, descriptor, entry, 2);
  close_untraced(descriptor);
}

const char* original_of(const char* path) {
  return is_under(path, mirror, strlen(mirror)) ? path + strlen(mirror) : path;
}

// `record_file` in sitecustomize.py chooses the name in the same way.
void note_absolute(Kind kind, const char* path) {
  Path real;
  struct stat status, of_original;
  const char* original = original_of(path);
  if (kind == kReplace) {
    if (!is_own(original)) append(kind, inspect(original, status) ? &status : nullptr, original);
  } else if (!inspect(path, status, &real)) {
    // A missing file is recorded too, because the result could change if it appeared.
    if (!is_own(original) && !inspect(original, of_original)) append(kind, nullptr, original);
  } else if (is_own(real)) {
    if (kind == kList && original_of(real) != real) append(kind, &status, original_of(real));
  } else if (S_ISDIR(status.st_mode) ? kind == kList || kind == kTest
                                     : S_ISREG(status.st_mode) && kind != kList) {
    // A link that the command made will be deleted, so the file's real path is recorded.
    bool stays = !is_own(original) && inspect(original, of_original) && of_original.st_ino == status.st_ino;
    append(kind, &status, stays ? original : real);
  }
}

// The dynamic linker bypasses the C library. This runs again at exit, to see libraries from `dlopen`.
__attribute__((destructor)) void note_libraries() {
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void*) {
        if (strchr(library->dlpi_name, '/')) note(kRead, library->dlpi_name);
        return 0;
      },
      nullptr);
}

// A program may overwrite its environment, so the settings are copied.
__attribute__((constructor)) void start() {
  const char *file = getenv("UMTBENCH_TRACE"), *own = getenv("UMTBENCH_OWN"),
             *top = getenv("UMTBENCH_MIRROR");
  // A script that logs its commit must not depend on the whole repository.
  if (!file || !*file || !own || !top || strcmp(program_invocation_short_name, "git") == 0) return;
  is_python = starts_with(program_invocation_short_name, "python");
  own_folders = strdup(own);
  mirror = strdup(top);
  trace = strdup(file);
  note(kRun, reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  note_libraries();
}

}  // namespace

void note(Kind kind, const char* name, int folder) {
  // Python lists folders to find a module. Its own tracer can distinguish that from other listings.
  if (!trace || !name || !*name || (kind == kList && is_python)) return;
  int error = errno;
  Path path;
  if (kind == kProgram) {
    if (strlen(name) < NAME_MAX) append(kind, nullptr, name);
  } else if (make_absolute(folder, name, path) && strcmp(path, trace) != 0) {
    if (kind == kRead) replace_bytecode_by_source(path);
    if (!strstr(path, "/__pycache__") && !never_counts(kind, path) && !noted_before(kind, path)) {
      note_absolute(kind, path);
    }
  }
  errno = error;
}

}  // namespace umtbench
