// Notes the files outside a system's snapshot that a program uses. `umtbench.jobs.traces` reads the entries.
#pragma once

#include <fcntl.h>

namespace umtbench {

// kReplace is a write that replaces a link, and leaves the file that the link leads to.
enum Kind { kRead, kUpdate, kWrite, kReplace, kList, kTest, kRun, kProgram };

// A relative `name` starts at the descriptor `folder`. errno stays as it was.
void note(Kind kind, const char* name, int folder = AT_FDCWD);

}  // namespace umtbench
