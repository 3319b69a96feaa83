import re
import shutil
import subprocess
import sys
from pathlib import Path

import umtkit


def test_the_sources_use_no_ranges_algorithms_which_libcxx_15_lacks():
    sources = list((Path(umtkit.__file__).parent / "native").glob("*.[ch]pp"))
    assert sources
    assert [source.name for source in sources if re.search("std::(ranges|views)", source.read_text())] == []


def test_a_build_older_than_its_sources_is_refused(tmp_path):
    copy = shutil.copytree(Path(umtkit.__file__).parent, tmp_path / "umtkit")
    shutil.copy(umtkit._native.__file__, copy)

    def import_copy():
        command = [sys.executable, "-S", "-c", "import umtkit"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert import_copy().returncode == 0
    with (copy / "native" / "search.cpp").open("a") as source:
        source.write("// edited\n")
    assert "has changed since it was built" in import_copy().stderr
