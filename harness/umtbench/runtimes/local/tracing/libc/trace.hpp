// Notes the files outside a system's snapshot that a program uses. `umtbench.runner.traces` reads the entries.
#pragma once

#include <fcntl.h>

namespace umtbench {

// kReplace makes or removes a name. If that is a link, the file that it leads to stays as it is.
enum Kind { kRead, kUpdate, kWrite, kReplace, kList, kTest, kRun, kProgram, kStatus };

// A relative `name` starts at the descriptor `folder`. errno stays as it was.
void note(Kind kind, const char* name, int folder = AT_FDCWD);

}  // namespace umtbench
