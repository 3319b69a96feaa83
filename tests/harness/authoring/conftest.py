import os
import re
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def checkout():
    return Path(__file__).parents[3]


@pytest.fixture
def documented(checkout):
    """The `sh` blocks of a page, as one script."""

    def read(page):
        text = (checkout / page).read_text(encoding="utf-8")
        return "".join(re.findall(r"^```sh\n(.*?)^```", text, re.DOTALL | re.MULTILINE))

    return read


@pytest.fixture
def shell(tmp_path):
    """Runs a script as Actions' `shell: bash` does, with this `bench` and none of the user's git settings."""
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "bench").write_text('#!/bin/sh\nexec "$TESTED_PYTHON" -m umtbench "$@"\n')
    (programs / "bench").chmod(0o755)
    (tmp_path / "gitconfig").write_text("[user]\nname = test\nemail = test@example.org\n")
    environment = os.environ | {
        "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
        "TESTED_PYTHON": sys.executable,
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
        "GIT_CONFIG_NOSYSTEM": "1",
    }

    def run(script, folder, *, status=0, **variables):
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=folder, env=environment | variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run
