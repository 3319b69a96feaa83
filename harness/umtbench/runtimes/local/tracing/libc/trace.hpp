// Records the outside files that a program uses. `umtbench.runner.reuse.traces` reads the entries.
#pragma once

#include <fcntl.h>

namespace umtbench {

// kReplace makes or removes a name. If the name is a link, its target is not affected.
enum Kind { kRead, kUpdate, kWrite, kReplace, kList, kTest, kRun, kProgram, kStatus };

// Adds an entry to the trace. A relative `name` starts at the descriptor `folder`. errno is preserved.
void note(Kind kind, const char* name, int folder = AT_FDCWD);

}  // namespace umtbench
