"""`bench compare` beside compare-mt, and on planted faults.

A planted fault changes one real output, which is then compared with the unchanged one. It is also compared
with the next system's output, so that the fault has to stand out from real differences.
"""

import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from benchmarks.common.measurement import Blocks
from benchmarks.common.tables import table
from benchmarks.common.workspace import Workspace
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


def beside_peer(space: Workspace) -> Blocks:
    checkout = space.peers / "compare-mt"
    sys.path.insert(0, str(checkout))
    from compare_mt import bucketers

    example, differences = checkout / "example", defaultdict[str, list[float]](list)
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
            differences[f"Word F-measure by frequency in {counted}"] += _differences(
                ours.by_frequency, theirs
            )
        differences["BLEU by sentence length"] += _differences(ours.by_length, _peer_bleus(output, words))
        # compare-mt counts one n-gram of each order even in a line that is too short to have any.
        long = [n for n, line in enumerate(output) if len(line) >= 4]
        test = TestText("0", None, [[reference[n] for n in long]], None, Scoring("none", normalize=False))
        ours = Analyser(test).figures(scored(system, [lines[n] for n in long], test), BLEU)
        theirs = _peer_bleus([output[n] for n in long], [words[n] for n in long])
        differences["The same, on outputs of 4 words or more"] += _differences(ours.by_length, theirs)
    rows = [[name, f"{max(values):.2g}"] for name, values in differences.items()]
    yield "compare-mt", table(["Figure", "Largest difference"], rows)


def _peer_bleus(output: list[list[str]], reference: list[list[str]]) -> list[float]:
    from compare_mt import bucketers, scorers

    buckets = bucketers.LengthSentenceBucketer().create_bucketed_corpus(output, ref=reference)
    return [scorers.BleuScorer().score_corpus(ref, out)[0] for out, ref, *_ in buckets if out]


def _differences(ours: Mapping[str, Figure], theirs: Sequence[float]) -> list[float]:
    return [abs(a.scores.mean - b) for a, b in zip(ours.values(), theirs, strict=True)]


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
        "words seen once become `<unk>`": (Cause.RARE, replacing(1, lambda _: "<unk>")),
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


def planted_faults(space: Workspace) -> Blocks:
    folder = space.data / "wmt22-ru-en"
    [source], [reference] = ([read(path) for path in folder.glob(glob)] for glob in ("*.src.*", "*.ref.*"))
    test = TestText("0", source, [reference], None, Scoring())
    analyser, found = Analyser(test), defaultdict[str, list[list[bool]]](list)
    systems = [scored(path.name, read(path), test) for path in sorted(folder.glob("*.hyp.*"))]
    systems.sort(key=lambda system: BLEU.corpus_score(system.statistics[1][BLEU]), reverse=True)

    def is_named_first(cause: Cause, planted: Outputs, other: Outputs) -> bool:
        explanation = analyser.explain(other, planted, BLEU)
        assert explanation
        first = explanation.statements[0]
        is_right = first.cause is cause and "planted " in first.claim.partition(" than ")[0]
        return is_right and (cause is not Cause.OMISSION or "long sentences" in first.claim)

    for number, system in enumerate(systems):
        neighbour = systems[number - 1 if number else 1]
        for name, (cause, plant) in faults_for(system.lines[1]).items():
            planted = scored("planted", list(map(plant, system.lines[1])), test)
            found[name].append([is_named_first(cause, planted, other) for other in (system, neighbour)])
    rows = [
        [name.capitalize(), *(f"{sum(column)} of {len(column)}" for column in zip(*trials, strict=True))]
        for name, trials in found.items()
    ]
    yield "faults", table(["Fault", "Against the unchanged output", "Against another system"], rows)
