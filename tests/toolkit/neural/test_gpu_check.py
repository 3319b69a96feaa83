"""The checks of `bench doctor gpu=true` catch planted faults. The CPU stands in for the card."""

import json
import math

import pytest
import torch
from ruamel.yaml import YAML
from tests.toolkit.defaults import SYSTEMS

from umtkit.gpu_check import networks, run, similarities, speeds
from umtkit.gpu_check.__main__ import main
from umtkit.gpu_check.findings import Deviation, judge
from umtkit.neural import attention, search
from umtkit.neural.settings import NetworkSettings
from umtkit.neural.workers import Workers
from umtkit.unsupervised.torch_backend import TorchBackend

pytestmark = pytest.mark.neural

CARD = Workers(("cpu:0",)).first()


def wrong(deviations):
    return {deviation.name for deviation in deviations if not deviation.is_allowed}


def test_every_comparison_passes_without_a_fault(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["gpu_check", "--device=cpu", "--seconds=0"])
    monkeypatch.setattr(similarities, "_WORDS", 600)
    assert main() == 0
    findings = map(json.loads, capsys.readouterr().out.splitlines())
    statuses = {finding["check"]: finding["status"] for finding in findings}
    assert statuses == dict.fromkeys(["card", "mapping", "induction", "training", "search"], "ok")


class RoundsLikeTf32(TorchBackend):
    def blocks(self, queries, keys):
        """float16 has the same 10 bits of mantissa."""
        return super().blocks(*(side.astype("float16").astype("float32") for side in (queries, keys)))


class LosesAColumnInTen(TorchBackend):
    def blocks(self, queries, keys):
        return (
            block.index_fill(1, torch.arange(0, len(keys), 10), 0) for block in super().blocks(queries, keys)
        )


def test_wrong_similarities_are_caught(monkeypatch):
    monkeypatch.setattr(similarities, "_WORDS", 400)
    assert "cosine error" in wrong(similarities.check_induction(RoundsLikeTf32("cpu")))
    assert "changed matches" in wrong(similarities.check_mapping(LosesAColumnInTen("cpu")))
    monkeypatch.setattr(torch.Tensor, "bernoulli_", lambda tensor, *_, **__: tensor.fill_(1))
    assert wrong(similarities.check_mapping(TorchBackend("cpu"))) == {"dropout error"}


@pytest.fixture
def short_training(monkeypatch):
    networks._trained.cache_clear()
    monkeypatch.setattr(networks, "_LEARNER_SENTENCES", 20)
    yield
    networks._trained.cache_clear()


@pytest.fixture
def on_card(monkeypatch):
    """Says whether the latest batch was sent to the card, where search then uses no C++."""
    devices, as_tensor = [], search.as_tensor
    for module in (networks, search):
        monkeypatch.setattr(module, "as_tensor", lambda rows, to: devices.append(to) or as_tensor(rows, to))
    monkeypatch.setattr(search, "_is_native", lambda source: devices[-1] != CARD.device)
    return lambda: devices[-1] == CARD.device


def test_attention_that_ignores_its_mask_is_caught(short_training, on_card, monkeypatch):
    attend = attention._attend
    monkeypatch.setattr(
        attention, "_attend", lambda q, kv, mask, rate: attend(q, kv, None if on_card() else mask, rate)
    )
    deviations = networks.check_training(CARD)
    assert wrong(deviations) >= {deviation.name for deviation in deviations if "gradient" in deviation.name}
    assert wrong(networks.check_search(CARD)) >= {"changed by beam search", "by greedy search"}


def test_training_that_learns_too_little_is_caught(short_training):
    assert wrong(networks.check_training(CARD)) == {"loss after learning"}


def test_sampling_that_is_not_random_is_caught(short_training, monkeypatch):
    monkeypatch.setattr(torch, "rand_like", lambda like: torch.full_like(like, 0.5))
    assert networks._sampling_error(networks._trained(CARD).model, CARD) > networks._SAMPLING_LIMIT


def test_nan_is_a_fault_and_only_the_wrong_figures_are_named():
    finding = judge("training", [Deviation("loss", math.nan, 1), Deviation("gradient", 0.5, 1)])
    assert (finding.status, finding.detail) == ("fault", "wrong results: loss nan (limit 1)")


def test_a_speed_is_the_work_after_the_first_call_divided_by_its_time(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(speeds.time, "perf_counter", lambda: clock[0])

    def work(number):
        clock[0] += 2 if number else 4
        return 100

    assert speeds._rate(work, CARD, seconds=5) == 50
    assert clock[0] == 4 + 3 * 2
    assert speeds._rate(work, CARD, seconds=1) == 25


def test_a_preset_is_timed_and_a_full_card_is_only_a_note(tiny, monkeypatch):
    monkeypatch.setitem(speeds.PRESETS, "tiny", speeds.Preset(50, 8, 40, 100, tiny(network_layers=1).network))
    finding = run.time_preset("tiny", CARD, 0.001)
    assert (finding.check, finding.status, len(finding.figures)) == ("tiny on CPU", "ok", 3)
    assert all(0 < speed < math.inf for speed in finding.figures.values())

    def run_out_of_memory(*_, **__):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(speeds, "dropout_matches", run_out_of_memory)
    assert run.time_preset("tiny", CARD, 0.001).status == "note"


@pytest.mark.parametrize("name", ["small", "paper"])
def test_the_timed_sizes_are_those_of_the_presets(name):
    manifest = YAML(typ="safe").load(SYSTEMS / "artetxe" / "system.yaml")
    params, sizes = manifest["params"] | manifest["presets"][name], dict(vars(speeds.PRESETS[name]))
    assert sizes.pop("network") == NetworkSettings.from_params(params, "network")
    assert sizes == {key: params[key] for key in sizes}
