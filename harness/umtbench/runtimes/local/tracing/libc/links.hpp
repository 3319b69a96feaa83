// A working copy holds links in place of its neighbours and its large files. Programs such as `find` and `cp`
// would skip or copy the link, so they are given the file or folder that it stands for.
#pragma once

namespace umtbench {

// Whether this program is one of them.
bool treats_links_as_files();

// The original's path if `name` is such a link and this is such a program, and otherwise `name`.
// The result is valid until the next call.
const char* past_link(const char* name, int folder);

}  // namespace umtbench
