"""`bench compare` beside compare-mt, on planted faults, and its time.

    python benchmarks/comparison.py peer COMPARE_MT     a checkout of compare-mt, with its example files
    python benchmarks/comparison.py faults WMT22        the folder wmt22-ru-en
    python benchmarks/comparison.py time WMT22

A planted fault changes one real output, which is then compared with the unchanged one. With --other, it is
compared with the next system's output instead, so that the fault has to stand out from real differences.
"""

import argparse
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from umtbench.common.tables import Table
from umtbench.error_analysis.analyser import Analyser, Outputs, TestText
from umtbench.error_analysis.causes import Cause
from umtbench.error_analysis.figures import Figure
from umtbench.scoring.metrics import Scoring
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.scoring.statistics import sentence_statistics

Plant = Callable[[str], str]


def read(path: Path) -> list[str]:
    return path.read_text("utf-8").removesuffix("\n").split("\n")


def scored(name: str, lines: list[str], test: TestText) -> Outputs:
    return Outputs(
        name, {1: lines}, {1: {BLEU: sentence_statistics(BLEU, lines, test.references, test.scoring)}}
    )


def beside_peer(checkout: Path) -> Table:
    sys.path.insert(0, str(checkout))
    from compare_mt import bucketers

    example, rows = checkout / "example", []
    reference, counts_file = read(example / "ted.ref.eng"), example / "ted.train.counts"
    training = {word: int(count) for word, count in (line.split("\t") for line in read(counts_file))}
    words = [line.split() for line in reference]
    for system in ("sys1", "sys2"):
        lines = read(example / f"ted.{system}.eng")
        output = [line.split() for line in lines]
        for counted, counts in (("training", training), ("the reference", None)):
            test = TestText("0", None, [reference], None, Scoring("none", normalize=False), counts)
            ours = Analyser(test).figures(scored(system, lines, test), BLEU)
            bucketer = bucketers.FreqWordBucketer(
                freq_count_file=counts and str(counts_file), freq_data=words
            )
            [statistics], *_ = bucketer.calc_statistics(words, [output])
            theirs = [100 * f_measure for _, in_reference, *_, f_measure in statistics if in_reference]
            rows.append(
                _agreement(f"{system}, F-measure by frequency in {counted}", ours.by_frequency, theirs)
            )
        rows.append(_agreement(f"{system}, BLEU by length", ours.by_length, _peer_bleus(output, words)))
        # compare-mt counts one n-gram of each order even in a line that is too short to have any.
        long = [n for n, line in enumerate(output) if len(line) >= 4]
        test = TestText("0", None, [[reference[n] for n in long]], None, Scoring("none", normalize=False))
        ours = Analyser(test).figures(scored(system, [lines[n] for n in long], test), BLEU)
        theirs = _peer_bleus([output[n] for n in long], [words[n] for n in long])
        rows.append(_agreement(f"{system}, the same on outputs of 4 words or more", ours.by_length, theirs))
    return Table(["figure", "buckets", "largest difference"], rows, ["buckets", "largest difference"])


def _peer_bleus(output: list[list[str]], reference: list[list[str]]) -> list[float]:
    from compare_mt import bucketers, scorers

    buckets = bucketers.LengthSentenceBucketer().create_bucketed_corpus(output, ref=reference)
    return [scorers.BleuScorer().score_corpus(ref, out)[0] for out, ref, *_ in buckets if out]


def _agreement(name: str, ours: Mapping[str, Figure], theirs: Sequence[float]) -> list[str]:
    differences = [abs(a.scores.mean - b) for a, b in zip(ours.values(), theirs, strict=True)]
    return [name, str(len(ours)), f"{max(differences):.1e}"]


def faults_for(lines: Sequence[str]) -> dict[str, tuple[Cause, Plant]]:
    """The faults know nothing of how the analysis splits words or defines a rare one."""
    counts, chance = Counter(re.findall(r"[a-z]+", " ".join(lines).lower())), random.Random(1)
    vocabulary = sorted(counts)

    def replacing(most: int, new: Callable[[str], str]) -> Plant:
        return lambda line: re.sub(
            r"[A-Za-z]+", lambda w: new(w[0]) if counts[w[0].lower()] <= most else w[0], line
        )

    def cutting(over: int, kept: Callable[[int], int]) -> Plant:
        return lambda line: " ".join(words[: kept(len(words))]) if len(words := line.split()) > over else line

    return {
        "digits deleted": (Cause.NUMBERS, lambda line: re.sub(r"\d+", "", line)),
        "words with a digit deleted": (Cause.NUMBERS, lambda line: re.sub(r"\S*\d\S* ?", "", line)),
        "half of the numbers deleted": (
            Cause.NUMBERS,
            lambda line: re.sub(r"\d+", lambda n: n[0] * chance.randrange(2), line),
        ),
        "words seen once become <unk>": (Cause.RARE, replacing(1, lambda _: "<unk>")),
        "words seen up to 3 times become 'thing'": (Cause.RARE, replacing(3, lambda _: "thing")),
        "words seen up to 5 times become random words": (
            Cause.RARE,
            replacing(5, lambda _: chance.choice(vocabulary)),
        ),
        "words seen up to 10 times are reversed": (Cause.RARE, replacing(10, lambda word: word[::-1])),
        "lines are cut at 20 words": (Cause.OMISSION, cutting(20, lambda _: 20)),
        "lines are cut at 40 words": (Cause.OMISSION, cutting(40, lambda _: 40)),
        "lines of over 25 words lose half": (Cause.OMISSION, cutting(25, lambda size: size // 2)),
        "lines of over 25 words lose a fifth": (Cause.OMISSION, cutting(25, lambda size: 4 * size // 5)),
    }


def planted_faults(folder: Path, against_other: bool) -> Table:
    [source], [reference] = ([read(path) for path in folder.glob(glob)] for glob in ("*.src.*", "*.ref.*"))
    test = TestText("0", source, [reference], None, Scoring())
    analyser, firsts = Analyser(test), dict[str, Counter[str]]()
    systems = [scored(path.name, read(path), test) for path in sorted(folder.glob("*.hyp.*"))]
    systems.sort(key=lambda system: BLEU.corpus_score(system.statistics[1][BLEU]), reverse=True)
    for number, system in enumerate(systems):
        other = systems[number - 1 if number else 1] if against_other else system
        for name, (cause, plant) in faults_for(system.lines[1]).items():
            explanation = analyser.explain(
                other, scored("planted", list(map(plant, system.lines[1])), test), BLEU
            )
            assert explanation
            first = explanation.statements[0]
            is_right = first.cause is cause and "planted " in first.claim.partition(" than ")[0]
            is_right &= cause is not Cause.OMISSION or "long sentences" in first.claim
            firsts.setdefault(name, Counter())["right" if is_right else first.cause.value] += 1
    rows = [
        [
            name,
            f"{counts.pop('right', 0)} of {len(systems)}",
            ", ".join(f"{c} ({n})" for c, n in counts.items()),
        ]
        for name, counts in firsts.items()
    ]
    return Table(["fault", "named first", "named instead"], rows, ["named first"])


def time_ten_systems(folder: Path) -> Table:
    files = [f"{key}={folder}/*.{key}.*" for key in ("ref", "hyp")] + [f"src={next(folder.glob('*.src.*'))}"]
    rows = []
    with tempfile.TemporaryDirectory() as page:
        bench = [sys.executable, "-m", "umtbench", "compare", *files, f"to={page}"]
        peer = [sys.executable, "-m", "sacrebleu", *folder.glob("*.ref.*"), "-i", *folder.glob("*.hyp.*")]
        commands: dict[str, Sequence[object]] = {
            "bench compare": bench,
            "sacrebleu --paired-bs": [*peer, "-m", "bleu", "chrf", "--paired-bs", "-f", "text"],
        }
        for name, command in commands.items():
            start = time.perf_counter()
            subprocess.run(list(map(str, command)), check=True, capture_output=True)
            rows.append([name, f"{time.perf_counter() - start:.1f}"])
    return Table(["command", "seconds"], rows, ["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["peer", "faults", "time"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--other", action="store_true")
    arguments = parser.parse_args()
    if arguments.part == "faults":
        print(planted_faults(arguments.folder, arguments.other).as_text())
    else:
        print((beside_peer if arguments.part == "peer" else time_ten_systems)(arguments.folder).as_text())


if __name__ == "__main__":
    main()
