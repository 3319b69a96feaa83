"""The unsupervised pipeline beside monoses, from raw text to a translated test, on halves of Multi30k."""

import shutil
import sys
from pathlib import Path

from benchmarks.common.corpora import multi30k, text_suite
from benchmarks.common.costs import BENCH, Cost, command_cost
from benchmarks.common.measurement import Blocks
from benchmarks.common.peers import PeerFolder, Speeds, speed_table
from benchmarks.common.runs import bench_keys, checked, final
from benchmarks.common.workspace import Workspace, code_hash, kept
from benchmarks.speed_unsupervised import check_epochs
from umtbench.api import ExportSettings, export_data, load_results
from umtbench.common.folders import remove_folder
from umtbench.common.text import read_lines
from umtbench.scoring import score_files

# Both run with monoses' defaults, but with smaller embeddings, cube pruning with 100 pops, and no tuning.
MONOSES_OPTIONS = (
    *("--src-lang", "fr", "--trg-lang", "en", "--threads", 1, "--cube-pruning-pop-limit", 100),
    *("--dev-size", 100, "--vocab-cutoff", 200_000, 2000, 2000, "--emb-size", 100, "--emb-iter", 15),
)
PARAMS = {
    "embedding_unigrams": 200_000,
    "embedding_bigrams": 2000,
    "embedding_trigrams": 2000,
    "embedding_min_count": 10,
    "embedding_dimensions": 100,
    "embedding_window": 5,
    "embedding_negatives": 10,
    "embedding_epochs": 15,
    "embedding_rate": 0.025,
    "embedding_subsample": 0.0,
    "mapping_vocabulary": 20_000,
    "mapping_first_keep": 0.1,
    "mapping_patience": 50,
    "mapping_min_gain": 0.000001,
    "induction_candidates": 100,
    "tuning_held_out": 100,
    "tuning_rounds": 0,
    "mert_iterations": 0,
    "refinement_joint": True,
    "phrase_max_length": 5,
    "phrase_max_entries": 100,
    "training_search_options": 20,
    "training_search_stack": 100,
    "training_search_pop_limit": 100,
    "training_search_distortion_limit": 6,
    "search_stack": 100,
    "search_pop_limit": 100,
    "search_distortion_limit": 6,
}


def _monoses_seconds(monoses: Path, folder: PeerFolder, cell: Path) -> float:
    """monoses ignores the failures of its programs, so each part is checked before its time is kept."""
    working, test = folder / "monoses", str(cell / "test.test.fr")
    texts = [str(cell / "train.fr"), str(cell / "train.en")]
    train = (sys.executable, monoses / "train.py", "--working", working, "--src", texts[0], "--trg", texts[1])

    def check_tables(pattern: str, count: int) -> None:
        tables = [path for path in working.glob(f"{pattern}/TargetColl.dat") if path.stat().st_size]
        if len(tables) != count:
            raise RuntimeError(
                f"monoses made no phrase table in {working / pattern}; see {folder / 'peers.log'}"
            )

    def induce() -> None:
        remove_folder(working)
        for part in ("refine", "translate"):
            (folder / f"{part}.seconds.json").unlink(missing_ok=True)
        folder.call(*train, *MONOSES_OPTIONS, "--to-step", 6, to="monoses.log")
        check_epochs(folder / "monoses.log")
        check_tables("step6/probing-table-*", 2)
        shutil.copytree(working / "step6", working / "step7")  # in the place of tuning

    def refine() -> None:
        remove_folder(working / "step8")
        folder.call(*train, *MONOSES_OPTIONS, "--from-step", 8, "--to-step", 8, "--no-backtranslation-tuning")
        check_tables("step8/*-it3/probing-table", 2)

    def translate() -> None:
        options = ("--step", 8, "--threads", 1, "--src", "fr", "--trg", "en")
        folder.call(sys.executable, monoses / "translate.py", working, *options, stdin=test, to="theirs.en")
        if len(read_lines(folder / "theirs.en")) != len(read_lines(Path(test))):
            raise RuntimeError(f"monoses did not translate every line; see {folder / 'peers.log'}")

    return sum(folder.once(part.__name__, [*texts, test], part) for part in (induce, refine, translate))


def measure(space: Workspace) -> Blocks:
    folder = PeerFolder(space.folder("pipeline"))
    suite, out = (
        text_suite(multi30k(space.data, disjoint=True), folder.path, supervised=False),
        folder / "runs",
    )
    # monoses gets the text as the harness prepares it for our system.
    [cell] = export_data(ExportSettings(suite=str(suite), to=folder / "exported", out=folder / "prepared"))
    theirs = [_monoses_seconds(space.peers / "monoses", folder, cell)]

    def run_ours() -> Cost:
        remove_folder(out)
        keys = [f"suite={suite}", "system=artetxe", "seeds=1", f"out={out}", *bench_keys(PARAMS)]
        return command_cost(*BENCH, "run", *keys)

    whole = Cost(*kept(folder / "ours.json", [code_hash(), PARAMS], run_ours))
    ours = final(checked(load_results(out)))
    [peer] = score_files([folder / "theirs.en"], [cell / "test.test.en"])
    quality = f"BLEU {ours.bleu:.2f} and {peer.bleu:.2f}"
    rows = [
        Speeds("Unsupervised pipeline", "monoses", theirs, [ours.cpu_seconds or 0], quality),
        Speeds(
            "With the harness's preparation, scoring and report", "monoses", theirs, [whole.cpu_seconds], ""
        ),
    ]
    yield "pipeline", speed_table(rows)
