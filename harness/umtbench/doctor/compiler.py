"""Checks that the C++ compiler can build the toolkit.

tools/environment.py runs this file before anything is installed, so it imports only the standard library.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

INSTALL_COMPILER = "install g++ 11 or clang 14, or a later one, or name one in CXX"

# The newest features that the toolkit uses. A new compiler may come with an old standard library.
_PROGRAM = """
#include <bit>
#include <charconv>
#include <compare>
#include <numbers>
#include <span>
#include <vector>

struct Place {
  int start;
  auto operator<=>(const Place&) const = default;
};

int main(int count, char**) {
  std::vector<char> text(32);
  std::erase_if(text, [](char letter) { return letter != 0; });
  const std::span<char> digits = text;
  const float number = count * std::numbers::ln10;
  std::to_chars(digits.data(), digits.data() + digits.size(), number);
  return Place{count} < Place{std::countr_one(std::bit_cast<unsigned>(number))};
}
"""


class CompilerError(Exception):
    pass


def check_compiler(seconds: float = 300) -> str:
    """Compile and link a program with the compiler and flags of a build. Return the compiler's version."""
    name, *flags = _words("CXX") or ["c++"]
    if not shutil.which(name):
        raise CompilerError(f"{name} is not found")

    def run(*words: str) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                [name, *flags, *words], input="", capture_output=True, errors="replace", timeout=seconds
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CompilerError(f"{name} cannot be run: {error}") from error

    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "probe.cpp"), Path(folder, "probe")
        source.write_text(_PROGRAM)
        process = run(*_words("CXXFLAGS"), "-std=c++20", str(source), "-o", str(program), *_words("LDFLAGS"))
        if process.returncode or not program.exists():
            raise CompilerError(f"{name} cannot compile C++20: {_first_error(process)}")
    return run("--version").stdout.partition("\n")[0] or name


def _words(variable: str) -> list[str]:
    return shlex.split(os.environ.get(variable, ""))


def _first_error(process: subprocess.CompletedProcess[str]) -> str:
    lines = process.stderr.strip().split("\n")
    return next((line for line in lines if "error" in line), lines[-1]) or f"exit status {process.returncode}"
