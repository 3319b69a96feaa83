"""A system whose score shows which version of it ran."""

import pytest

TRANSLATE = """\
import os, sys
{setting}
lines = open(sys.argv[1]).read().splitlines()
right = [line.replace("fr", "en") if number < K else "?" for number, line in enumerate(lines)]
open(sys.argv[2], "w").write("".join(line + "\\n" for line in right))
"""


class VersionedSystem:
    """A system that translates only the first K test lines correctly. Each test says how K is set."""

    def __init__(self, project):
        self.project = project

    def write(self, setting, *, train="", folder="toy", **keys):
        self.project.write(f"{folder}/translate.py", TRANSLATE.format(setting=setting))
        self.project.write(f"{folder}/train.py", f"import os, sys, time\n{train}\n")
        defaults = {
            "train": "{python} train.py {model} {cache} {seed}",
            "translate": "{python} translate.py {input} {output} {model} {cache}",
            "lexicon": None,
            "resumes": None,
        }
        self.project.manifest(folder, **defaults | keys)

    def values(self, out="runs"):
        """Return the K of each current job, read from its stored output."""
        rows = self.project.rows(out)
        outputs = [row["output"] and (self.project.root / out / row["output"]).read_text() for row in rows]
        return [output and output.count(".") for output in outputs]

    def run(self, *words, out="runs"):
        self.messages = self.project.run(*words, f"out={out}").err
        return self.values(out)

    def repeats_nothing(self, *words):
        return ", 0 to run" in self.project.run(*words).err


@pytest.fixture
def system(project):
    return VersionedSystem(project)
