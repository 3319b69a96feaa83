import pytest

from umtkit.errors import ToolkitError
from umtkit.smt.kneser_ney import LanguageModelSettings


def test_settings_are_read_by_prefix_and_other_parameters_are_ignored():
    params = {"lm_order": 3, "lm_prune": 0, "lm_added_by_a_user": 1, "other_order": 9}
    assert LanguageModelSettings.from_params(params, "lm") == LanguageModelSettings.model_validate(
        {"order": 3, "prune": 0}
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"lm_order": "many", "lm_prune": 0}, "lm_order=many: .*integer"),
        ({"lm_order": 3}, "lm_prune is missing; add it to `params` in system.yaml"),
    ],
)
def test_a_bad_setting_is_named_as_the_user_writes_it(params, message):
    with pytest.raises(ToolkitError, match=message):
        LanguageModelSettings.from_params(params, "lm")
