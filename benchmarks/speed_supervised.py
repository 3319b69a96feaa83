"""Speed compared with Moses, fast_align and lmplz, on Europarl fr-en, tokenised and lowercased."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np

from benchmarks.common.measurement import Blocks
from benchmarks.common.peers import PeerFolder, Speeds, repeated, speed_table
from benchmarks.common.workspace import Workspace
from umtbench.common.folders import fresh_folder, remove_folder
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


def europarl(data: Path) -> Europarl:
    def lines(name: str) -> list[str]:
        return read_lines(data / "europarl" / name)

    settings, english = TextSettings(min_tokens=1, max_tokens=80, lowercase=True), lines("train.en.xz")
    text = tokenize("fr", lines("train.fr.xz")[:PAIRS], "en", english, settings)
    train = Bitext(text.source, text.target[:PAIRS]).cleaned(settings)
    test = Bitext(text.pipeline.encode(lines("test.fr")), text.encode_target(lines("test.en")))
    return Europarl(train, test, text.target)


def _write_bitext(folder: PeerFolder, train: Bitext) -> None:
    folder.write("train.fr", train.source)
    folder.write("train.en", train.target)
    sides = (read_lines(folder / f"train.{code}") for code in ("fr", "en"))
    write_lines(folder / "train.both", map(" ||| ".join, zip(*sides, strict=True)))


def _read_bitext(folder: PeerFolder) -> Bitext:
    return Bitext(folder.read("train.fr"), folder.read("train.en"))


def _quality(text: Europarl, ours: PhraseTable, theirs: PhraseTable) -> str:
    """Each table's BLEU on tokens, with default weights and our decoder."""
    model = kneser_ney(text.train.target, TRIGRAMS)
    outputs = (
        Translator.untuned(each, model).translate(text.test.source, QUICK_SEARCH) for each in (ours, theirs)
    )
    return "BLEU {:.2f} and {:.2f}".format(
        *(100 * corpus_bleu(output, text.test.target) for output in outputs)
    )


def _fast_align_seconds(space: Workspace, folder: PeerFolder) -> float:
    def align() -> None:
        programs = space.peers / "fast_align/build"
        for name, options in (("forward", ()), ("reverse", ("-r",))):
            folder.call(programs / "fast_align", "-i", "train.both", "-d", "-o", "-v", *options, to=name)
        joining = ("-i", "forward", "-j", "reverse", "-c", "grow-diag-final-and")
        folder.call(programs / "atools", *joining, to="links.gdfa")

    return folder.once("fast_align", ["train.both"], align)


def alignment(space: Workspace) -> Blocks:
    text, folder = europarl(space.data), PeerFolder(space.folder("supervised"))
    with space.lock("supervised"):
        _write_bitext(folder, text.train)
        theirs = _fast_align_seconds(space, folder)
        ours = repeated(lambda: folder.write("our.links", align_words(_read_bitext(folder))))
        write_lines(folder / "their.links", (x.replace("-", " ") for x in read_lines(folder / "links.gdfa")))
        tables = (
            extract_phrases(text.train, folder.read(f"{who}.links"), PHRASES) for who in ("our", "their")
        )
        row = Speeds("Word alignment", "fast_align", [theirs], ours, _quality(text, *tables))
    yield "alignment", speed_table([row])


def _train_moses(moses: Path, folder: PeerFolder) -> None:
    """From the links to text tables. Converting those to moses2's format is not timed."""
    remove_folder(folder / "moses")
    (folder / "moses/model").mkdir(parents=True)
    folder.call(moses / "bin/lmplz", "-o", 3, "-S", "1G", "-T", ".", stdin="train.en", to="lm.arpa")
    folder.call(moses / "bin/build_binary", "lm.arpa", "lm.binary")
    folder.call(
        moses / "scripts/training/train-model.perl",
        *("-root-dir", "moses", "-corpus", "train", "-f", "fr", "-e", "en"),
        *("-alignment", "gdfa", "-alignment-file", folder / "links", "-reordering", "msd-bidirectional-fe"),
        *("-first-step", 4, "-last-step", 7, "-cores", 1, "-sort-buffer-size", "2G", "-sort-parallel", 1),
    )


def _moses_table(folder: PeerFolder, test: Ragged) -> PhraseTable:
    """Moses' entries for the test's phrases, which are also written to `table` as moses2 reads them."""
    rows = [list(map(str, row)) for row in test]
    wanted = {" ".join(row[i : i + n]) for row in rows for i in range(len(row)) for n in range(1, 8)}

    def entries(name: str) -> Iterator[list[str]]:
        lines = iter_lines(folder / "moses/model" / name)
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
        folder / "table",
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


def training_and_decoding(space: Workspace) -> Blocks:
    text, folder, moses = europarl(space.data), PeerFolder(space.folder("supervised")), space.peers / "moses"

    def train() -> None:
        bitext = _read_bitext(folder)
        translator = Translator.untuned(train_table(bitext, PHRASES), kneser_ney(bitext.target, TRIGRAMS))
        files.write_arrays(fresh_folder(folder / "models") / "ours", translator)

    with space.lock("supervised"):
        _write_bitext(folder, text.train)
        theirs = _fast_align_seconds(space, folder)
        theirs += folder.once("moses", ["train.both", "links.gdfa"], partial(_train_moses, moses, folder))
        ours, their_table = repeated(train), _moses_table(folder, text.test.source)
        quality = _quality(text, files.read_arrays(folder / "models/ours", Translator).table, their_table)
        rows = [Speeds("Parallel text to a model", "Moses' scripts", [theirs], ours, quality)]
        rows += _decoding(moses / "bin", folder, their_table, text.test.source)
    yield "supervised", speed_table(rows)


def _decoding(programs: Path, folder: PeerFolder, table: PhraseTable, test: Ragged) -> Iterator[Speeds]:
    """Both decoders load the model that Moses trained, and loading is timed too."""
    files.write_arrays(folder / "models/same", Translator.untuned(table, read_arpa(folder / "lm.arpa")))
    remove_folder(folder / "probing")
    sizes = ("--num-scores", 4, "--num-lex-scores", 6, "--log-prob")
    folder.call(programs / "CreateProbingPT", *sizes, "--input-pt", "table", "--output-dir", "probing")
    (folder / "moses.ini").write_text(MOSES_INI)

    def decode(search: SearchSettings) -> None:
        best = files.read_arrays(folder / "models/same", Translator).n_best(folder.read("test"), 1, search)
        np.save(folder / "scores.npy", best.scores)

    for name, (search, sentences, options) in SEARCHES.items():
        folder.write("test", test[:sentences])
        words = (programs / "moses2", "-f", "moses.ini", "-threads", 1, "-output-hypo-score", *options)
        moses2 = partial(folder.call, *words, stdin="test", to=f"{name}.output")
        theirs, ours = (
            folder.once(name, ["table", "lm.arpa", "test"], moses2),
            repeated(partial(decode, search)),
        )
        their_scores = np.array([float(line.split()[0]) for line in read_lines(folder / f"{name}.output")])
        no_worse = np.mean(np.load(folder / "scores.npy") - their_scores > -0.01)
        quality = f"Model score no worse on {no_worse:.1%} of {sentences:,} sentences"
        yield Speeds(f"Decoding, {name} {search.stack:,}", "moses2", [theirs], ours, quality)


def language_model(space: Workspace) -> Blocks:
    """From a text file to an ARPA file, with singletons of order 3 and above pruned."""
    english, folder = europarl(space.data).english, PeerFolder(fresh_folder(space.work / "language-model"))
    folder.write("english", english)
    numbers = Vocabulary(map(str, range(len(MARKERS), english.values.max() + 1)))

    def estimate() -> None:
        model = kneser_ney(folder.read("english"), LanguageModelSettings(order=5, prune=1))
        files.write_bytes(folder / "ours.arpa", model.arpa(numbers))

    words = (space.peers / "moses/bin/lmplz", "-o", 5, "--prune", 0, 0, 1, "-S", "2G", "-T", ".")
    times = repeated(partial(folder.call, *words, stdin="english", to="theirs.arpa")), repeated(estimate)
    ours, theirs = (read_arpa(folder / f"{name}.arpa") for name in ("ours", "theirs"))
    if not (np.array_equal(ours.word, theirs.word) and np.array_equal(ours.prefix, theirs.prefix)):
        raise RuntimeError("the two models have different n-grams")
    worst = np.abs([ours.log_prob - theirs.log_prob, ours.backoff - theirs.backoff]).max() / np.log(10)
    quality = f"The largest difference in {len(ours.word) - 1:,} entries is {worst:.0e}, in log10"
    yield "language-model", speed_table([Speeds("5-gram estimation", "lmplz", *times, quality)])
