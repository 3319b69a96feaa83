// A working copy holds links in place of outside files and large files. Programs such as `find` and `cp`
// would skip or copy such a link, so they are given its target.
#pragma once

namespace umtbench {

// True if this process is such a program.
bool treats_links_as_files();

// In such a program, returns the target if `name` is such a link. Otherwise returns `name`.
// The result is valid until the next call.
const char* past_link(const char* name, int folder);

}  // namespace umtbench
