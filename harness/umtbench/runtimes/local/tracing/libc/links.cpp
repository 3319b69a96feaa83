#include "links.hpp"

#include <errno.h>
#include <stdlib.h>

#include <initializer_list>

#include "paths.hpp"

namespace umtbench {
namespace {

const char* mirror = nullptr;  // Null unless this program is one of those listed in `start`.
// These programs have one thread. The stack of another program's thread may be too small for such buffers.
Path last_link, real_path, target;

// `rm` and `mv` are not listed, so they never change the original.
__attribute__((constructor)) void start() {
  for (const char* program : {"cp", "du", "find", "grep", "rsync", "tar"}) {
    if (strcmp(program_invocation_short_name, program) == 0) mirror = getenv("UMTBENCH_MIRROR");
  }
}

// The harness's link to /a/b is at MIRROR/a/b.
bool is_link_to_original(const char* name, int folder) {
  if (!read_link(name, target, folder)) return false;
  int descriptor = open_untraced(name, O_PATH | O_NOFOLLOW, folder);
  if (descriptor < 0) return false;
  bool known = path_of(descriptor, real_path);
  close_untraced(descriptor);
  return known && is_under(real_path, mirror, strlen(mirror)) && strcmp(real_path + strlen(mirror), target) == 0;
}

// After a deep folder, `find` climbs back through "..", and checks that it arrives where it came from.
bool leaves_original(const char* name, int folder) {
  return strcmp(name, "..") == 0 && *last_link && path_of(folder, real_path) &&
         strcmp(real_path, last_link + strlen(mirror)) == 0;
}

}  // namespace

bool treats_links_as_files() { return mirror != nullptr; }

const char* past_link(const char* name, int folder) {
  if (!mirror || !name) return name;
  int error = errno;
  if (is_link_to_original(name, folder)) {
    strcpy(last_link, real_path);
    name = target;
  } else if (leaves_original(name, folder)) {
    strcpy(target, last_link);
    *strrchr(target, '/') = '\0';
    name = target;
  }
  errno = error;
  return name;
}

}  // namespace umtbench
