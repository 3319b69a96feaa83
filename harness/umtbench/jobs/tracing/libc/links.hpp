// A working copy holds links in place of its neighbours and its large files. Programs such as `find` and `cp`
// would skip or copy the link, so they are given the file or folder that it stands for.
#pragma once

#include "paths.hpp"

namespace umtbench {

// Whether this program is one of them.
bool treats_links_as_files();

// The original's path, held in `original`, if `name` is such a link and this is such a program. Else `name`.
const char* past_link(const char* name, int folder, Path& original);

}  // namespace umtbench
