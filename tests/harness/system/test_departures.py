"""A manifest's departures from its paper depend on the values of the parameters."""

import pytest
from pydantic import ValidationError

from umtbench.system.loader import load_system
from umtbench.system.manifest import Manifest


def test_artetxe_departs_from_the_paper_only_where_its_parameters_do():
    manifest = load_system("artetxe").manifest
    small = manifest.params | manifest.presets["small"]
    assert manifest.departures_with(manifest.params | manifest.presets["paper"]) == []
    seed, neural, *others = manifest.departures_with(small)
    assert "identical" in seed and "neural stage is off" in neural
    assert manifest.departures_with(small | {"mapping_seed": "unsupervised"}) == [neural, *others]
    assert manifest.departures_with(small | {"neural": True}) == [seed, *others]


def test_a_departure_names_declared_parameters_or_always_applies():
    keys = {"name": "x", "supervision": "none", "train": "a", "translate": "b", "params": {"size": 1}}
    assert Manifest(**keys, departures=[{"note": "Other."}]).departures_with({"size": 1}) == ["Other."]
    with pytest.raises(ValidationError, match=r"departures\.0\.unless: .*'sise'"):
        Manifest(**keys, departures=[{"note": "Other.", "unless": {"sise": 2}}])
