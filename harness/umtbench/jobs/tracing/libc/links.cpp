#include "links.hpp"

#include <errno.h>
#include <stdlib.h>

#include <initializer_list>

namespace umtbench {
namespace {

const char* mirror = nullptr;  // Null in any other program.

// `rm` and `mv` are not among them, so they leave the original alone.
__attribute__((constructor)) void start() {
  for (const char* program : {"cp", "du", "find", "grep", "rsync", "tar"}) {
    if (strcmp(program_invocation_short_name, program) == 0) mirror = getenv("UMTBENCH_MIRROR");
  }
}

// The harness's link to /a/b lies at MIRROR/a/b.
bool stands_for_original(const char* name, int folder, Path& original) {
  if (!read_link(name, original, folder)) return false;
  int descriptor = open_untraced(name, O_PATH | O_NOFOLLOW, folder);
  if (descriptor < 0) return false;
  Path link;
  bool known = path_of(descriptor, link);
  close_untraced(descriptor);
  return known && is_under(link, mirror, strlen(mirror)) && strcmp(link + strlen(mirror), original) == 0;
}

}  // namespace

bool treats_links_as_files() { return mirror != nullptr; }

const char* past_link(const char* name, int folder, Path& original) {
  if (!mirror || !name) return name;
  int error = errno;
  if (stands_for_original(name, folder, original)) name = original;
  errno = error;
  return name;
}

}  // namespace umtbench
