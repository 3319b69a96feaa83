"""Speed compared with Moses, fast_align and lmplz, on Europarl fr-en, tokenised and lowercased."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import accumulate

import numpy as np
from speed_race import Bench

from umtbench.common.text import iter_lines, read_lines, write_lines
from umtkit import files
from umtkit.ragged import Ragged
from umtkit.smt.arpa import read_arpa
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.mert import corpus_bleu
from umtkit.smt.phrase_table import PhraseTable
from umtkit.smt.training import PhraseSettings, align_words, extract_phrases, train_table
from umtkit.text.preprocess import Bitext, TextSettings, tokenize
from umtkit.vocabulary import MARKERS, Vocabulary

PAIRS = 50_000
# The settings that Moses runs with here, which are its defaults.
PHRASES = PhraseSettings(max_length=7, max_entries=100)
STACK_SEARCH = SearchSettings(options=20, stack=200, pop_limit=0, distortion_limit=6)
QUICK_SEARCH = STACK_SEARCH.model_copy(update={"pop_limit": 200})
SEARCHES = {
    "stack": (STACK_SEARCH, 300, ["-s", 200]),
    "cube": (
        STACK_SEARCH.model_copy(update={"stack": 1000, "pop_limit": 1000}),
        1000,
        ["-search-algorithm", 1, "-cube-pruning-pop-limit", 1000, "-s", 1000],
    ),
}
TRIGRAMS = LanguageModelSettings(order=3, prune=0)
MOSES_INI = """[input-factors]\n0\n[mapping]\n0 T 0\n[distortion-limit]\n6
[feature]
UnknownWordPenalty\nWordPenalty\nPhrasePenalty\nDistortion
ProbingPT name=Table num-features=4 path=probing input-factor=0 output-factor=0 table-limit=20
LexicalReordering name=Reordering num-features=6 type=wbe-msd-bidirectional-fe-allff input-factor=0 \
output-factor=0 property-index=0
KENLM name=LM factor=0 path=lm.binary order=3
[weight]
UnknownWordPenalty0= 1\nWordPenalty0= -1\nPhrasePenalty0= 0.2\nDistortion0= 0.3\nLM= 0.5
Table= 0.2 0.2 0.2 0.2\nReordering= 0.3 0.3 0.3 0.3 0.3 0.3
"""


@dataclass(frozen=True)
class Europarl:
    train: Bitext
    test: Bitext
    english: Ragged
    """All 6 million tokens."""


@cache
def europarl(bench: Bench) -> Europarl:
    def lines(name: str) -> list[str]:
        return read_lines(bench.data / "europarl" / name)

    settings, english = TextSettings(min_tokens=1, max_tokens=80, lowercase=True), lines("train.en.xz")
    text = tokenize("fr", lines("train.fr.xz")[:PAIRS], "en", english, settings)
    train = Bitext(text.source, text.target[:PAIRS]).cleaned(settings)
    bench.write("train.fr", train.source)
    bench.write("train.en", train.target)
    sides = (read_lines(bench.out / f"train.{code}") for code in ("fr", "en"))
    write_lines(bench.out / "train.both", map(" ||| ".join, zip(*sides, strict=True)))
    test = Bitext(text.pipeline.encode(lines("test.fr")), text.encode_target(lines("test.en")))
    return Europarl(train, test, text.target)


def _bitext(bench: Bench) -> Bitext:
    return Bitext(bench.read("train.fr"), bench.read("train.en"))


def _bleu(bench: Bench, table: PhraseTable) -> float:
    """The table's BLEU on tokens, with default weights and our decoder."""
    text = europarl(bench)
    translator = Translator.untuned(table, kneser_ney(text.train.target, TRIGRAMS))
    return 100 * corpus_bleu(translator.translate(text.test.source, QUICK_SEARCH), text.test.target)


def _fast_align(bench: Bench) -> None:
    folder = bench.peers["fast_align"]
    bench.call(folder / "fast_align", "-i", "train.both", "-d", "-o", "-v", to="forward")
    bench.call(folder / "fast_align", "-i", "train.both", "-d", "-o", "-v", "-r", to="reverse")
    bench.call(
        folder / "atools", "-i", "forward", "-j", "reverse", "-c", "grow-diag-final-and", to="links.gdfa"
    )


def alignment(bench: Bench) -> Iterator[str]:
    train = europarl(bench).train
    times = bench.race(lambda: _fast_align(bench), lambda: bench.write("links", align_words(_bitext(bench))))
    write_lines(
        bench.out / "their.links", (x.replace("-", " ") for x in read_lines(bench.out / "links.gdfa"))
    )
    theirs, ours = (
        _bleu(bench, extract_phrases(train, bench.read(name), PHRASES)) for name in ("their.links", "links")
    )
    yield times.row("Word alignment", "fast_align", f"BLEU {ours:.2f} against {theirs:.2f}")


def _train_moses(bench: Bench) -> None:
    """Train Moses up to its text tables. Converting those to moses2's format is not timed."""
    moses = bench.peers["moses"]
    shutil.rmtree(bench.out / "moses", ignore_errors=True)
    (bench.out / "moses/model").mkdir(parents=True)
    _fast_align(bench)
    bench.call(moses / "bin/lmplz", "-o", 3, "-S", "1G", "-T", ".", stdin="train.en", to="lm.arpa")
    bench.call(moses / "bin/build_binary", "lm.arpa", "lm.binary")
    bench.call(
        *(
            moses / "scripts/training/train-model.perl",
            "-root-dir",
            "moses",
            "-corpus",
            "train",
            "-f",
            "fr",
            "-e",
            "en",
        ),
        *(
            "-alignment",
            "gdfa",
            "-alignment-file",
            bench.out / "links",
            "-reordering",
            "msd-bidirectional-fe",
        ),
        *("-first-step", 4, "-last-step", 7, "-cores", 1, "-sort-buffer-size", "2G", "-sort-parallel", 1),
    )


@cache
def _moses_table(bench: Bench) -> PhraseTable:
    """Moses' entries for the test's phrases, which are also written to `table` as moses2 reads them."""
    rows = [list(map(str, row)) for row in europarl(bench).test.source]
    wanted = {" ".join(row[i : i + n]) for row in rows for i in range(len(row)) for n in range(1, 8)}

    def entries(name: str) -> Iterator[list[str]]:
        lines = iter_lines(bench.out / "moses/model" / name)
        return (line.split(" ||| ") for line in lines if line.partition(" ||| ")[0] in wanted)

    orientations = {
        (f, e): scores for f, e, scores in entries("reordering-table.wbe-msd-bidirectional-fe.gz")
    }
    by_source = defaultdict(list)
    for f, e, scores, *_ in entries("phrase-table.gz"):
        by_source[f].append((e, scores, orientations[f, e].strip()))
    best = {
        f: sorted(options, key=lambda entry: -float(entry[1].split()[2]))[:100]
        for f, options in by_source.items()
    }
    all_entries = [(f, *entry) for f, options in best.items() for entry in options]
    write_lines(
        bench.out / "table",
        (f"{f} ||| {e} ||| {s} ||| 0-0 ||| 1 1 1 ||| ||| {{{{LexRO {o}}}}}" for f, e, s, o in all_entries),
    )
    logs = (
        np.log(np.array([f"{scores} {order}".split() for _, _, scores, order in all_entries], np.float64))
        .clip(-100)
        .astype(np.float32)
    )
    sources, targets = (
        Ragged.from_rows(list(map(int, x.split())) for x in side)
        for side in (best, (entry[1] for entry in all_entries))
    )
    return PhraseTable.of(
        sources, np.array([0, *accumulate(map(len, best.values()))]), targets, logs[:, :4], logs[:, 4:]
    )


def training(bench: Bench) -> Iterator[str]:
    def train() -> None:
        bitext = _bitext(bench)
        translator = Translator.untuned(train_table(bitext, PHRASES), kneser_ney(bitext.target, TRIGRAMS))
        files.write_arrays(bench.out / "ours", translator)

    europarl(bench)
    times = bench.race(lambda: _train_moses(bench), train)
    ours, theirs = (
        _bleu(bench, files.read_arrays(bench.out / "ours", Translator).table),
        _bleu(bench, _moses_table(bench)),
    )
    yield times.row("Parallel text to a model", "Moses' scripts", f"BLEU {ours:.2f} against {theirs:.2f}")


def decoding(bench: Bench) -> Iterator[str]:
    """Both decoders load the model that Moses trained, and loading is timed too."""
    programs, test = bench.peers["moses"] / "bin", europarl(bench).test.source
    if not (bench.out / "moses").exists():
        _train_moses(bench)
    files.write_arrays(
        bench.out / "same", Translator.untuned(_moses_table(bench), read_arpa(bench.out / "lm.arpa"))
    )
    shutil.rmtree(bench.out / "probing", ignore_errors=True)
    sizes = ("--num-scores", 4, "--num-lex-scores", 6, "--log-prob")
    bench.call(programs / "CreateProbingPT", *sizes, "--input-pt", "table", "--output-dir", "probing")
    (bench.out / "moses.ini").write_text(MOSES_INI)

    def decode(search: SearchSettings) -> None:
        best = files.read_arrays(bench.out / "same", Translator).n_best(bench.read("test"), 1, search)
        np.save(bench.out / "scores.npy", best.scores)

    for name, (search, sentences, options) in SEARCHES.items():
        bench.write("test", test[:sentences])
        words = (programs / "moses2", "-f", "moses.ini", "-threads", 1, "-output-hypo-score", *options)
        times = bench.race(partial(bench.call, *words, stdin="test", to="output"), partial(decode, search))
        theirs = np.array([float(line.split()[0]) for line in read_lines(bench.out / "output")])
        gain = np.load(bench.out / "scores.npy") - theirs
        no_worse, better = np.mean(gain > -0.01), np.mean(gain > 0.01)
        quality = f"score no worse on {no_worse:.1%} of {sentences:,} sentences, better on {better:.1%}"
        yield times.row(f"Decoding, {name} search", "moses2", quality)


def language_model(bench: Bench) -> Iterator[str]:
    """From a text file to an ARPA file, with singletons of order 3 and above pruned."""
    english = europarl(bench).english
    bench.write("english", english)
    numbers = Vocabulary(map(str, range(len(MARKERS), english.values.max() + 1)))

    def estimate() -> None:
        model = kneser_ney(bench.read("english"), LanguageModelSettings(order=5, prune=1))
        files.write_bytes(bench.out / "ours.arpa", model.arpa(numbers))

    words = (bench.peers["moses"] / "bin/lmplz", "-o", 5, "--prune", 0, 0, 1, "-S", "2G", "-T", ".")
    times = bench.race(partial(bench.call, *words, stdin="english", to="theirs.arpa"), estimate)
    ours, theirs = (read_arpa(bench.out / f"{name}.arpa") for name in ("ours", "theirs"))
    if not (np.array_equal(ours.word, theirs.word) and np.array_equal(ours.prefix, theirs.prefix)):
        raise SystemExit("the two models have different n-grams")
    worst = np.abs([ours.log_prob - theirs.log_prob, ours.backoff - theirs.backoff]).max() / np.log(10)
    yield times.row(
        "5-gram estimation", "lmplz", f"worst of {len(ours.word) - 1:,} entries off by {worst:.0e}"
    )
