"""The bundled metrics, with their real libraries and small models. Runs are few: each imports torch."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from umtbench.external_metrics.environment import python_for
from umtbench.external_metrics.loader import bundled_metrics
from umtbench.runner.metrics.command import CommandMetric

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
# The sources are not in order of length, by which the library sorts them.
SAMPLES = [
    {"src": "Le chat dort sur le tapis.", "mt": "A cat sleeps on the mat.", "ref": "The cat is asleep."},
    {"src": "Oui.", "mt": "", "ref": "Yes."},
    {"src": "Un mot " * 200 + "long", "mt": "A long " * 200 + "word", "ref": "One long word"},
    {"src": "Deux parties", "mt": "Two\u2028parts\fhere", "ref": "Two parts"},
]


def requirements(metric):
    return bundled_metrics()[metric] / "requirements.txt"


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The tests share one environment. BENCH_TEST_CACHE keeps it for the next run."""
    return os.environ.get("BENCH_TEST_CACHE") or str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="module")
def tiny_comet(cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny_comet")
    (folder / "samples.json").write_text(json.dumps(SAMPLES))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCH_CACHE", cache)
        python = python_for(requirements("comet"), "comet")
    script = Path(__file__).with_name("tiny_comet.py")
    subprocess.run([python, script, folder, folder / "samples.json"], cwd=folder, check=True)
    return folder


@pytest.fixture
def score(project, cache, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", cache)

    def run(metric, model, samples=SAMPLES):
        monkeypatch.setenv(f"{metric.upper()}_MODEL", str(model))
        for side in ("src", "mt", "ref"):
            project.write(f"{side}.txt", [sample.get(side, "Source.") for sample in samples])
        files = ["src=src.txt", "hyp=mt.txt", "ref=ref.txt"]
        return project.bench("score", *files, f"metrics={metric}", "format=json")

    return run


@pytest.fixture
def line_scores(monkeypatch):
    """`bench score` prints only the mean, which would hide a wrong order of lines."""
    seen, measure = [], CommandMetric.measure

    def record(*args, **keys):
        measurement = measure(*args, **keys)
        seen.extend(measurement.statistics[:, 0])
        return measurement

    monkeypatch.setattr(CommandMetric, "measure", record)
    return seen


def test_the_bundled_metrics_share_an_environment():
    assert requirements("comet").read_bytes() == requirements("labse").read_bytes()


@pytest.mark.metrics
def test_comet_gives_each_line_the_score_of_the_library(tiny_comet, score, line_scores):
    finished = score("comet", tiny_comet)

    assert finished.status == 0, finished.err
    expected = json.loads((tiny_comet / "scores.json").read_text())
    assert len({round(number, 4) for number in expected}) == len(SAMPLES)
    assert line_scores == pytest.approx(expected, abs=1e-5)
    [found] = json.loads(finished.out)
    assert found["metrics"]["comet"] == pytest.approx(sum(expected) / len(expected), abs=1e-5)
    weights = hashlib.sha256((tiny_comet / "checkpoints/model.ckpt").read_bytes()).hexdigest()
    assert found["metric_signatures"]["comet"].endswith(f"|unbabel-comet:2.2.7|model:local@{weights[:12]}")


@pytest.mark.metrics
def test_comet_refuses_a_checkpoint_that_lacks_weights(tiny_comet, score):
    finished = score("comet", tiny_comet / "checkpoints/incomplete.ckpt")

    assert finished.status == 2
    assert "not in the checkpoint" in finished.err.splitlines()[-1]


@pytest.mark.metrics
def test_labse_is_the_cosine_of_whole_lines(score, line_scores):
    # The model reads 256 tokens. Each half of the long line has 240, and the second half starts at a space.
    first, second = "The cat sleeps on mats. " * 40, "Tax rates rose in June. " * 40
    pairs = [
        ("A cat sleeps on the mat.", "The cat is asleep."),
        ("Two\u2028parts", "Two parts"),
        (" ", "Yes."),
        (first, second),
        (first, first + second),
        (first + first, first + second),
    ]
    finished = score("labse", EMBEDDER, [{"mt": mt, "ref": ref} for mt, ref in pairs])

    assert finished.status == 0, finished.err
    similar, same, blank, halves, cut, wrong_end = line_scores
    assert similar == pytest.approx(0.7656, abs=1e-4)  # From the library's own `encode` and `similarity`.
    assert (same, blank) == (pytest.approx(1), 0)
    # The cosine of a unit vector u and u + v is sqrt((1 + u.v) / 2). Truncation would give nearly 1.
    assert [cut, wrong_end] == pytest.approx([((1 + halves) / 2) ** 0.5] * 2, abs=1e-4)
    [found] = json.loads(finished.out)
    assert f"|sentence-transformers:5.7.0|model:{EMBEDDER}@" in found["metric_signatures"]["labse"]


@pytest.mark.metrics
@pytest.mark.parametrize("metric", ["comet", "labse"])
@pytest.mark.parametrize("model", ["", "{root}/missing"], ids=["download", "path"])
def test_a_missing_model_ends_with_one_line_of_advice(project, score, monkeypatch, metric, model):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(project.root / "models"))
    finished = score(metric, model.format(root=project.root))

    assert finished.status == 2
    assert "Traceback" not in finished.err
    last = finished.err.splitlines()[-1]
    assert "Cannot load the" in last
    assert f"Set {metric.upper()}_MODEL to" in last
