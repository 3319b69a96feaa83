"""Significance tests beside sacreBLEU's, on ten WMT22 systems. Both are programs that start from the text."""

import json
import sys
from functools import partial
from statistics import mean

from benchmarks.common.costs import BENCH
from benchmarks.common.measurement import Blocks
from benchmarks.common.peers import PeerFolder, Speeds, repeated, speed_table
from benchmarks.common.workspace import ROOT, Workspace
from umtbench.common.folders import fresh_folder, temporary_folder


def measure(space: Workspace) -> Blocks:
    folder, wmt22 = PeerFolder(fresh_folder(space.work / "bootstrap")), space.data / "wmt22-ru-en"
    outputs, [reference], [source] = (sorted(wmt22.glob(f"*.{kind}.*")) for kind in ("hyp", "ref.A", "src"))
    sacrebleu = (sys.executable, "-m", "sacrebleu", reference, "-i", *outputs, "--paired-bs")

    theirs = repeated(partial(folder.call, *sacrebleu, "-f", "json", to="theirs.json"))
    program = ROOT / "benchmarks/bootstrap_files.py"
    ours = repeated(partial(folder.call, sys.executable, program, reference, *outputs, to="ours.json"))
    their_margins = [system["BLEU"]["ci"] for system in json.loads((folder / "theirs.json").read_bytes())]
    our_margins = json.loads((folder / "ours.json").read_bytes())["margins"]
    gap = max(abs(a - b) for a, b in zip(their_margins, our_margins, strict=True))
    quality = f"Intervals of ±{mean(their_margins):.2f} differ by at most {gap:.2f}"
    bootstrap = Speeds("Paired bootstrap of BLEU", "`sacrebleu --paired-bs`", theirs, ours, quality)

    def compare() -> None:
        with temporary_folder(parent=folder.path) as new:
            files = [f"src={source}", f"ref={reference}", f"hyp={wmt22}/*.hyp.*"]
            PeerFolder(new).call(*BENCH, "compare", *files, "to=page")

    theirs = repeated(partial(folder.call, *sacrebleu, "-m", "bleu", "chrf", "-f", "text"))
    work = "Ours tests every pair and explains the differences. The peer tests each output against the first."
    page = Speeds("`bench compare`", "The same, with chrF", theirs, repeated(compare), work)
    yield "bootstrap", speed_table([bootstrap, page])
