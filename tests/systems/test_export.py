"""What the bundled systems export, compared with their models."""

import json
import math
import subprocess
import sys
import tarfile
from dataclasses import replace
from html import unescape
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from umtbench.common.locations import SYSTEMS
from umtbench.model_export.export import export_model
from umtbench.model_export.settings import ModelExportSettings
from umtbench.runtimes.containers.files import find_container_files
from umtbench.runtimes.settings import RuntimeSettings
from umtbench.system.loader import load_system
from umtkit import files
from umtkit.commands import smt
from umtkit.commands.export import export
from umtkit.contract.job import JobArguments
from umtkit.contract.model import StoredModel
from umtkit.stats import JobStats

RELEASE = Path(__file__).parents[1] / "harness/results/format_1/stored.tar.xz"
MOSES = {"phrase-table", "reordering-table", "lm.arpa", "moses.ini"}
AWKWARD = "a_b | a b [ x ] it ' s &"


def train(folder, system, source, target, until="end", **params):
    manifest = YAML(typ="safe").load(SYSTEMS / system / "system.yaml")
    files.write_lines(folder / "src", source)
    files.write_lines(folder / "trg", target)
    files.write_json(
        folder / "params", manifest["params"] | manifest.get("presets", {}).get("small", {}) | params
    )
    options = f"--src src --trg trg --params params --model model --until {until}".split()
    subprocess.run(
        [sys.executable, SYSTEMS / system / f"{system}.py", "train", *options], cwd=folder, check=True
    )


def call(command, folder, stage, output):
    paths = {"input": folder / "input", "output": folder / output, "params": folder / "params"}
    command(JobArguments(folder / "model", paths, "", "", 1, 1, "cpu", stage, "", JobStats()))
    return folder / output


def names(folder):
    return {path.name for path in folder.iterdir()} - {"umtbench-export.json"}


def rows(path, separator):
    return [line.split(separator) for line in files.Lines(path)]


def exported_lexicon(folder, stage):
    """Also checks that the command `lexicon` gives the same translations."""
    entries = rows(call(export, folder, stage, stage) / "lexicon.tsv", "\t")
    files.write_lines(folder / "input", [word for word, _, _ in entries])
    assert list(files.Lines(call(smt.lexicon, folder, stage, "answers"))) == [e for _, e, _ in entries]
    return entries


def check_moses_files(folder, model, stage, sentences):
    translator, vocabulary = model.translator(stage), model.pipeline.vocabulary
    table = translator.table
    sources = table.sources[np.repeat(np.arange(len(table.sources)), np.diff(table.first))]
    pairs = list(
        zip(*(map(" ".join, vocabulary.decode(side)) for side in (sources, table.targets)), strict=True)
    )
    for name, logs in (("phrase-table", table.scores), ("reordering-table", table.reordering)):
        if logs.shape[1]:
            written = {(unescape(f), unescape(e)): p.split() for f, e, p in rows(folder / name, " ||| ")}
            assert len(written) == len(table)
            assert np.allclose(np.log(np.array([written[pair] for pair in pairs], float)), logs, atol=1e-4)

    if find_spec("kenlm"):  # It does not compile on Python 3.13 or later.
        check_arpa_file(folder / "lm.arpa", translator, vocabulary, sentences)


def check_arpa_file(path, translator, vocabulary, sentences):
    import kenlm

    lm = kenlm.Model(str(path))
    expected = translator.lm.score(vocabulary.encode(unescape(line).split() for line in sentences))
    assert [lm.score(line) * math.log(10) for line in sentences] == pytest.approx(expected, abs=1e-3)


def test_artetxe_exports_its_mapping_and_each_stages_table(tmp_path, language, cipher):
    lines = [*language[:300], *(f"{line} {AWKWARD}" for line in language[300:330])]
    quick = {
        "embedding_epochs": 2,
        "embedding_dimensions": 16,
        "induction_candidates": 3,
        "mert_iterations": 1,
    }
    train(tmp_path, "artetxe", cipher(lines), lines, **quick, tuning_rounds=1, refinement_rounds=1)

    entries = exported_lexicon(tmp_path, "mapping")
    assert names(tmp_path / "mapping") == {"lexicon.tsv", "embeddings.src.vec", "embeddings.trg.vec"}
    spaces = []
    for side in ("src", "trg"):
        header, *vectors = rows(tmp_path / "mapping" / f"embeddings.{side}.vec", " ")
        spaces.append({phrase: np.array(numbers, float) for phrase, *numbers in vectors})
        assert header == [str(len(spaces[-1])), "16"]
    x, z = spaces
    assert {"a_b", "a&#32;b", "|", "'", "&"} <= z.keys()
    assert [f for f, _, _ in entries] == [phrase for phrase in x if "&#32;" not in phrase]
    assert [float(score) for _, _, score in entries] == pytest.approx(
        [x[f] @ z[e] for f, e, _ in entries], abs=1e-4
    )

    sentences = [language[0], language[400], "a_b &#124; a b &#91; x &#93; it &apos; s &amp;", "unseen"]
    for stage, moses in (("induced", MOSES - {"reordering-table"}), ("back-translation-1", MOSES)):
        folder = call(export, tmp_path, stage, stage)
        assert names(folder) == names(tmp_path / "mapping") | moses
        check_moses_files(folder, StoredModel(tmp_path / "model"), stage, sentences)


def test_a_lexicon_rerun_of_cooc_exports_a_score_for_each_word(tmp_path, language):
    """A word that both texts have scores higher than one that only the source has."""
    source = [*language[:300], *(f"zzzz {line}" for line in language[300:305])]
    train(tmp_path, "cooc", source, language[:300], until="lexicon")
    scores = {word: float(score) for word, _, score in exported_lexicon(tmp_path, "matching")}
    assert scores.keys() == set(" ".join(source).split())
    assert min(scores, key=scores.get) == "zzzz"
    assert names(tmp_path / "matching") == {"lexicon.tsv"}


@pytest.mark.parametrize("system", ["pbsmt", "cooc"])
def test_a_model_of_the_first_release_is_exported(tmp_path, system):
    with tarfile.open(RELEASE) as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # Python 3.11.2 has no filters.
        archive.extractall(tmp_path)
    results = json.loads((tmp_path / "expected/rows.json").read_text())
    job = next(row["job"] for row in results if row["system"] == system)
    folder, runs = tmp_path / "files", tmp_path / "runs"
    done = export_model(ModelExportSettings(job=job, to=folder, out=runs))

    assert names(folder) == MOSES | {"lexicon.tsv"}
    assert any("no embeddings" in note for note in done.notes)
    training = files.read_json(runs / "jobs" / job / "job.json")["training"]
    model = StoredModel(runs / "trainings" / training / "work/model")
    check_moses_files(folder, model, done.stage, list(files.Lines(tmp_path / "dev.en"))[:5])
    entries = rows(folder / "lexicon.tsv", "\t")
    if system == "cooc":
        assert entries == [[f, e, ""] for f, e in model.lexicon("matching").items()]
    else:
        table = rows(folder / "phrase-table", " ||| ")
        words = {(f, e): scores.split()[2] for f, e, scores in table if " " not in f + e}
        assert {f for f, _, _ in entries} == {f for f, _ in words}
        for f, e, score in entries:
            assert score == words[f, e] == max((p for (g, _), p in words.items() if g == f), key=float)


def test_the_code_of_the_export_is_only_in_the_image_that_exports():
    system, modules = load_system("pbsmt"), {"commands/export.py", "smt/moses.py"}
    in_run = find_container_files(system, [], RuntimeSettings()).base
    assert "commands/smt.py" in in_run and not modules & in_run.keys()
    exporting = replace(system, manifest=system.manifest.for_export())
    assert modules <= find_container_files(exporting, [], RuntimeSettings()).base.keys()
