"""The tutorial docs/swap-a-stage.md, followed on a small made-up corpus."""

import csv
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/swap-a-stage.md").read_text(encoding="utf-8")
QUICK = {"embedding_subsample": 0, "embedding_epochs": 10, "tuning_rounds": 0, "refinement_rounds": 0}


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_tutorial_swaps_the_mapping(workspace, language, cipher):
    def sides(lines):
        """A third of the words are the same in both languages."""
        return [" ".join(w if w < "e" else cipher([w])[0] for w in line.split()) for line in lines], lines

    words = sorted({word for line in language for word in line.split() if word >= "e"})
    workspace.write("words.tsv", map("\t".join, zip(cipher(words), words, strict=True)))
    cell = {"part": "all", "dictionary": "words.tsv"}
    workspace.suite("parallel", train=sides(language[20:1500]), test=sides(language[:20]), cell_keys=cell)
    (workspace.folder / "systems").symlink_to(ROOT / "systems")

    copy_command, run_command, results_command = blocks("sh")
    subprocess.run(["sh", "-ec", copy_command], cwd=workspace.folder, check=True)
    script = workspace.folder / "my-artetxe/artetxe.py"
    [[old], [new]] = (re.findall(rf"^\{sign}(.*)", blocks("diff")[0], re.MULTILINE) for sign in "-+")
    original = script.read_text()
    assert old in original
    assert blocks("python")[0] in original
    script.write_text(original.replace(old, new).replace("@recipe", blocks("python")[1] + "\n\n@recipe"))

    run = [word.replace("=smoke", "=suite.yaml") for word in shlex.split(run_command)[1:]]
    workspace.bench(*run, "seeds=1", *(f"system.{name}={value}" for name, value in QUICK.items()))
    rows = list(csv.DictReader(workspace.bench(*shlex.split(results_command)[1:]).splitlines()))

    ours, theirs = ([row for row in rows if row["system"] == name] for name in ("my-artetxe", "artetxe"))
    assert (
        [row["stage"] for row in ours] == [row["stage"] for row in theirs] == ["mapping", "induced", "tuned"]
    )
    assert "mapping_iterations" in theirs[-1]["stats"]
    assert "mapping_iterations" not in ours[-1]["stats"]
    assert float(ours[0]["stage_bli"]) > 50
    assert float(ours[-1]["bleu"]) > float(ours[-1]["floor_bleu"]) + 20
