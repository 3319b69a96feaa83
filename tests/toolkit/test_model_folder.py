import logging
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import umtkit
from umtkit import files
from umtkit.contract.model import FORMAT, Model, ModelWriter
from umtkit.errors import ToolkitError
from umtkit.ragged import Ragged
from umtkit.stats import Stats, collecting, count
from umtkit.unsupervised.phrase2vec import Embeddings, EmbeddingSettings


def test_a_finished_step_is_not_done_again_and_keeps_its_figures(tmp_path):
    calls = []

    def compute() -> Embeddings:
        calls.append(1)
        count("calls")
        logging.getLogger("umtkit").warning("during")
        return Embeddings(Ragged.from_rows([[3], [4, 5]]), np.eye(2, dtype=np.float32))

    for _ in range(2):
        stats = Stats()
        with collecting(stats):
            result = ModelWriter(tmp_path, stats).step("embeddings", compute)
            logging.getLogger("umtkit").warning("later")
        assert stats.notes == ["during", "later"]
        assert (list(result.phrases), result.vectors.tolist()) == ([[3], [4, 5]], [[1, 0], [0, 1]])
        assert stats.figures["calls"] == len(calls) == 1


def test_a_newer_model_format_is_refused(tmp_path):
    files.write_json(tmp_path / "model.json", {"format": FORMAT + 1})
    with pytest.raises(ToolkitError, match="upgrade"):
        Model(tmp_path)


def test_a_bad_setting_is_named_as_the_user_wrote_it():
    with pytest.raises(ToolkitError, match=r"embedding_window=-1: .*greater than 0"):
        EmbeddingSettings.from_params({"embedding_window": -1, "other_window": 1}, "embedding")


def test_a_build_older_than_its_sources_is_refused(tmp_path):
    copy = shutil.copytree(Path(umtkit.__file__).parent, tmp_path / "umtkit")
    shutil.copy(umtkit._native.__file__, copy)

    def import_copy():
        command = [sys.executable, "-S", "-c", "import umtkit"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert import_copy().returncode == 0
    with (copy / "native" / "search.cpp").open("a") as source:
        source.write("// edited\n")
    assert "has changed since it was built" in import_copy().stderr
