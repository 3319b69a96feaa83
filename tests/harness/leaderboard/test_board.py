"""`bench submit` and `bench leaderboard`."""

import gzip
import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from lxml import html

from umtbench.api import BoardSettings, build_leaderboard
from umtbench.leaderboard.checked import CheckedCell
from umtbench.leaderboard.ranking import shared_ranks
from umtbench.scoring.metrics.bleu import BLEU
from umtbench.stats.bootstrap import ResampledScores

BOARD = "reports/leaderboard"
POOR = "system.fault=deciphers-4"


@pytest.fixture
def submit_run(project):
    project.suite({"dictionary": "extracted"}, {"condition": "parallel"})

    def run_and_submit(*words, label=None, keeper=False, system="toy", status=0):
        named = [f"system={system}", *([f"label={label}"] if label else [])]
        seeds = [] if any(word.startswith("seeds=") for word in words) else ["seeds=3"]
        project.run(*named, *words, *seeds, status=status)
        finished = project.bench("submit", *named, f"keeper={keeper}")
        assert finished.status == 0, finished.err
        return project.root / finished.out.strip()

    return run_and_submit


def board(out="checked"):
    return build_leaderboard(BoardSettings(suite="suite.yaml", out=out))


def edit_json(entry, change):
    data = json.loads((entry / "submission.json").read_text())
    change(data)
    (entry / "submission.json").write_text(json.dumps(data))


def first_run(data):
    return data["cells"]["fr-en/disjoint/parl"]["runs"]["1"]


def edit_file(entry, key, change):
    name = first_run(json.loads((entry / "submission.json").read_text()))[key]
    [path] = entry.glob(f"*/{name}.*")
    path.write_bytes(gzip.compress(change(gzip.decompress(path.read_bytes()))))
    return path


def test_ranks_use_every_cell_and_seed_and_a_failure_counts_as_zero(project, submit_run):
    submit_run("system.fault=deciphers-6", label="good")
    submit_run("system.fault=deciphers-6", label="same", keeper=True)
    submit_run("system.fault=deciphers-1", label="poor")
    submit_run("system.fault=exit-seed-2", label="brittle", status=1)
    submit_run("system.collapse_seeds=1,3", label="erratic")
    submit_run("seeds=2", label="short")
    submit_run("cells=*/parallel/*", label="narrow")
    places = {place.system.removeprefix("toy "): place for place in board().places}
    good = project.rows(label="good")[0]["bleu"]
    assert {name: (place.rank, place.bleu) for name, place in places.items()} == {
        "(good)": (1, pytest.approx(good)),
        "(same)": (1, pytest.approx(good)),
        "(brittle)": (3, pytest.approx(200 / 3)),
        "(erratic)": (4, pytest.approx(100 / 3)),
        "(poor)": (5, pytest.approx(project.rows(label="poor")[0]["bleu"])),
        "(short)": (None, None),
        "(narrow)": (None, None),
    }
    rows = [" ".join(" ".join(row.itertext()).split()) for row in html.parse("site/index.html").iter("tr")]
    assert any("toy (brittle) 66.7" in row and "2 of 6 [4%–78%]" in row for row in rows)
    assert any(row.startswith("unranked toy (short) incomplete 4 of 6 jobs") for row in rows)

    shutil.rmtree(project.root / BOARD / places["(brittle)"].entry)
    assert [place.rank for place in board().places] == [1, 1, 3, 4, None, None]
    assert not list(project.root.glob("site/*/*brittle*"))


def test_a_failed_seed_lowers_the_mean_but_adds_no_variance():
    bleu = ResampledScores(np.arange(1, 4), np.array([42.0, 46, 0]), np.zeros((3, 1000)), 9)
    cell = CheckedCell("news", SimpleNamespace(bleu=1), None, {BLEU: bleu}, {3: "failed"}, [], None, [])
    runs = cell.without_floor_noise(BLEU)
    assert (runs.mean, runs.scores.var(ddof=1) / 3) == pytest.approx((88 / 3, (2 / 3) ** 2 * 8 / 2))


def test_a_system_shares_a_rank_only_if_it_ties_with_every_system_of_that_rank():
    random = np.random.default_rng(0)
    runs = [
        ResampledScores(np.array([1]), np.array([bleu]), random.normal(size=(1, 1000)), 1000)
        for bleu in (40.0, 30.0, 28.0, 26.0, 20.0, 19.9)
    ]
    assert shared_ranks(runs) == [1, 2, 2, 4, 5, 5]
    erratic = ResampledScores(np.arange(3), np.array([0.0, 45, 45]), np.zeros((3, 1000)), 1000)
    assert shared_ranks([runs[0], erratic, runs[4]]) == [1, 1, 3]


def test_tracks_are_by_tier_supervision_and_pretraining(project, submit_run):
    project.supervised_system()
    project.manifest("seen", name="seen", pretraining="monolingual")
    project.suite({}, {"condition": "supervised"}, tiers={"small": {}, "paper": {}})
    for system in ("toy", "sup", "seen"):
        submit_run(system=system)
    project.run("tier=paper", "seeds=3")
    assert "tier=paper" in project.bench("submit", "system=toy").err
    assert project.bench("submit", "system=toy", "tier=paper").status == 0
    assert [(place.track, place.system, place.rank) for place in board().places] == [
        ("mine, tier paper: unsupervised", "toy", 1),
        ("mine, tier small: unsupervised", "toy", 1),
        ("mine, tier small: unsupervised, pretrained on monolingual text", "seen", 1),
        ("mine, tier small: supervised", "sup", 1),
    ]


def test_a_submission_has_no_model_or_path_and_a_keepers_entry_has_no_text(project, submit_run):
    for keeper in (False, True):
        entry = submit_run(POOR, f"suite={project.root}/suite.yaml", keeper=keeper)
        files = [path for path in entry.rglob("*") if path.is_file()]
        text = b"".join(
            gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
        )
        assert len(files) == 3 and bytes(project.root) not in text
        assert (project.test[0][1].split()[0].encode() in text) != keeper
    self_reported, keepers = board().places
    assert (self_reported.origin, keepers.origin) == (
        "Self-reported",
        "Rerun by the keeper, without a container",
    )
    tables = [
        (project.root / f"site/umtbench-files/{place.entry}-cells.csv").read_text()
        for place in (self_reported, keepers)
    ]
    assert tables[0] == tables[1]


def link_to_references(entry):
    path = edit_file(entry, "output", bytes)
    path.unlink()
    path.symlink_to(entry.parents[2] / "test.en")


# Each key is a part of the expected message. `e` is the submission's folder, and `d` its JSON data.
FAULTS = {
    "claims a bleu of 99.000": lambda e: edit_json(e, lambda d: first_run(d)["scores"].update(bleu=99)),
    "claims a chrf of 1.000": lambda e: edit_json(e, lambda d: first_run(d)["scores"].update(chrf=1)),
    "claims a ter of 1.000": lambda e: edit_json(e, lambda d: first_run(d)["scores"].update(ter=1)),
    "finite number": lambda e: edit_json(e, lambda d: first_run(d)["scores"].update(bleu=float("nan"))),
    "but its files give 0.000": lambda e: edit_file(e, "lexicon", lambda text: text.replace(b"en", b"x")),
    "but its files give none": lambda e: edit_json(e, lambda d: first_run(d).update(lexicon=None)),
    "seed 1 claims a bleu": lambda e: edit_file(e, "output", lambda text: text.replace(b"fr", b"en")),
    "needs exactly 12 lines": lambda e: edit_file(e, "output", lambda text: text + b"more\n"),
    "larger than any output": lambda e: edit_file(e, "lexicon", lambda _: (b"x" * 10**6 + b"\n") * 30),
    "not a plain file": link_to_references,
    "should match pattern": lambda e: edit_json(e, lambda d: first_run(d).update(output="../../test")),
    "either a `failure`": lambda e: edit_json(e, lambda d: first_run(d).update(scores=None)),
    "the hash of 'trg'": lambda e: edit_json(
        e, lambda d: d["cells"]["fr-en/parallel/parl"]["data"].update(trg="0" * 20)
    ),
    "the hash of 'test' is None": lambda e: edit_json(
        e, lambda d: d["cells"]["fr-en/parallel/parl"]["data"].pop("test")
    ),
    "unknown supervised cell": lambda e: edit_json(e, lambda d: d["system"].update(supervision="bitext")),
    "this board takes mine": lambda e: edit_json(e, lambda d: d.update(suite="smoke")),
    "lacks the tier": lambda e: edit_json(e, lambda d: d.update(tier="huge")),
    "only the keeper may": lambda e: edit_json(e, lambda d: d.update(statistics=True)),
    "unknown key 'keeper'": lambda e: edit_json(e, lambda d: d.update(keeper=True)),
    "newer umtbench": lambda e: edit_json(e, lambda d: d.update(format=2)),
    "surrogates not allowed": lambda e: edit_json(e, lambda d: d.update(by="\ud800")),
    "not valid JSON": lambda e: (e / "submission.json").write_text("{"),
    "is missing": lambda e: (e / "submission.json").unlink(),
}


def test_each_faulty_submission_is_refused_with_its_cause_and_the_valid_one_is_kept(project, submit_run):
    entry = submit_run(POOR)
    for number, damage in enumerate(FAULTS.values()):
        damage(shutil.copytree(entry, entry.with_name(f"fault-{number:02}")))
    # The valid submission gets a byte order mark and CRLF, as an editor on Windows would save it.
    path = entry / "submission.json"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    finished = project.bench("leaderboard", "suite=suite.yaml")
    errors = [line for line in finished.err.splitlines() if line.startswith("error: refused")]
    assert finished.status == 1 and finished.out.count("Self-reported") == 1
    for cause, error in zip(FAULTS, errors, strict=True):
        assert cause in error


def test_a_keepers_entry_is_refused_if_it_is_not_listed_or_has_changed(project, submit_run):
    entry = submit_run(POOR, keeper=True)
    shutil.copytree(entry, entry.with_name("copied"))
    assert "only the keeper may" in board().refused["copied"]
    edit_file(entry, "output", lambda text: b"".join(reversed(text.splitlines(keepends=True))))
    assert "tsv.gz has changed since" in board().refused[entry.name]
    edit_json(entry, lambda data: data["system"].update(image="sha256:0"))
    assert "submission.json has changed since" in board().refused[entry.name]


def test_a_run_on_other_text_is_refused(project, submit_run):
    entry = submit_run(POOR)
    project.write("test.en", [en.replace(".", "!") for _, en in project.test])
    assert "the hash of 'reference 1'" in board().refused[entry.name]


def test_an_entry_that_an_earlier_release_scored_otherwise_gets_the_boards_scores(project, submit_run):
    old = submit_run("system.fault=deciphers-6")
    edit_json(old, lambda data: data.pop("preparation"))
    edit_json(old, lambda data: first_run(data)["scores"].update(bleu=1))
    [place] = board().places
    assert place.bleu == pytest.approx(project.rows()[0]["bleu"]) and place.bleu > 1


def test_an_entry_on_earlier_text_is_shown_apart_with_its_stored_scores(project, submit_run):
    old = submit_run("system.fault=deciphers-6", label="old")
    bleu = project.rows(label="old")[0]["bleu"]
    edit_json(old, lambda data: data.pop("preparation"))
    assert [(place.rank, place.earlier_release) for place in board().places] == [(1, None)]

    project.bitext("test", 20)
    project.suite({"dictionary": "extracted"})
    new = submit_run(POOR, label="new")
    built, today = board(), "mine, tier small: unsupervised"
    assert [(place.entry, place.track, place.rank, place.earlier_release) for place in built.places] == [
        (new.name, today, 1, None),
        (old.name, f"{today}, on earlier text", None, "0.1.0"),
    ]
    assert built.places[1].bleu == pytest.approx(bleu) and not built.refused
    pages = ["index", f"umtbench-files/{old.name}", f"umtbench-files/{new.name}"]
    texts = [(project.root / f"site/{page}.html").read_text() for page in pages]
    assert [text.count("Earlier text.") for text in texts] == [1, 1, 0]
    assert "fr-en/parallel/parl" in texts[1] and f"{bleu:.1f}" in texts[1]


def test_the_rank_is_the_mean_over_questions_of_the_share_of_the_keepers_gap(project, submit_run):
    project.bitext("other", 200)
    project.supervised_system()
    project.suite(
        {"condition": "supervised"},
        {"condition": "parallel"},
        {"condition": "different-domain", "target_corpus": "other"},
        {"low_resource": True},
        {"low_resource": True, "corpus": "other"},
        corpora={"other": {"parallel": True, "files": project.files("other")}},
    )
    submit_run("system.fault=deciphers-6", system="sup", keeper=True)
    entry = submit_run(POOR, label="even")
    [ceiling, *_], [row, *_] = project.rows(system="sup"), project.rows(label="even")
    share = 100 * (row["bleu"] - row["floor_bleu"]) / (ceiling["bleu"] - row["floor_bleu"])
    failed = {seed: {"failure": "failed"} for seed in "123"}
    for name, cells in {
        "a": ["parallel/parl", "disjoint/parl"],
        "b": ["different-domain/parl+other"],
    }.items():
        copy = shutil.copytree(entry, entry.with_name(name))
        edit_json(copy, lambda d, cells=cells: [d["cells"][f"fr-en/{c}"].update(runs=failed) for c in cells])
    zero = 100 * -row["floor_bleu"] / (ceiling["bleu"] - row["floor_bleu"])
    even, a, b, supervised = board().places
    assert [(place.entry, place.gap_closed) for place in (even, a, b)] == [
        (entry.name, pytest.approx(share)),
        ("a", pytest.approx(0.75 * share + 0.25 * zero)),
        ("b", pytest.approx(0.5 * share + 0.5 * zero)),
    ]
    assert a.bleu < b.bleu and supervised.gap_closed is None
    table = (project.root / "site/umtbench-files/mine-tier-small-unsupervised-ranking.md").read_text()
    assert table.count("(p < 0.001) ∗".replace("<", "\\<")) == 2
    assert "of the gap; fr-en/different-domain/parl+other" in table and "without a container" not in table


def test_outputs_close_to_the_references_are_flagged(project, submit_run):
    # With `deciphers-6`, the toy system translates only the start of a line, so only every third is right.
    pairs = [
        tuple(" ".join([f"{side}{n}x"] * (12 if n % 3 else 6) + ["1 2 3 4"]) for side in ("fr", "en"))
        for n in range(12)
    ]
    for language, lines in zip(("fr", "en"), zip(*pairs, strict=True), strict=True):
        project.write(f"test.{language}", list(lines))
    submit_run(label="whole")
    submit_run("system.fault=deciphers-6", label="part")
    submit_run("system.fault=deciphers-1", label="none")
    whole, part, none = (place.flags for place in board().places)
    assert (
        whole[0]
        == "fr-en/disjoint/parl, seed 1: BLEU is 100.0, and 12 of 12 long sentences equal a reference"
    )
    assert (part[0], none) == ("fr-en/disjoint/parl, seed 1: 4 of 12 long sentences equal a reference", [])
    assert (project.root / "site/index.html").read_text().count("Close to the references") == 2


def test_a_refused_submit_names_the_cause_and_keeps_the_earlier_submission(project, submit_run):
    def refusal(*words):
        finished = project.bench("submit", *words)
        assert finished.status == 2
        return finished.err

    project.run("split=dev", "seeds=1")
    assert "no results on the test split" in refusal()
    entry = submit_run()
    before = (entry / "submission.json").read_bytes()
    assert "replace=true" in refusal() and "no run fits" in refusal("system=tyo")
    project.run("cells=*/parallel/*", "system.weight=2")
    assert "different code or parameters" in refusal("replace=true")
    assert (entry / "submission.json").read_bytes() == before
    project.run("seeds=1", "system.weight=2")
    assert (
        "2 of 6 jobs have ended"
        in project.bench("submit", "replace=true", "system=./toy", "suite=suite.yaml").err
    )
    assert "system.weight=2" in json.loads((entry / "submission.json").read_text())["command"]
    assert [path.name for path in entry.parent.iterdir()] == [entry.name]
    for words, cause in (([f"entries={entry}"], "is one submission"), ([f"to={BOARD}/site"], "lies among")):
        finished = project.bench("leaderboard", *words)
        assert finished.status == 2 and cause in finished.err
