from types import SimpleNamespace

import pytest

from umtbench.runner.progress import Durations


def job(tokens, until="end", system="a"):
    side = SimpleNamespace(tokens=tokens // 2)
    data = SimpleNamespace(training={"src": side, "trg": side})
    return SimpleNamespace(data=data, until=until, system=SimpleNamespace(title=system))


@pytest.mark.parametrize(
    ("timed", "seconds"),
    [
        pytest.param([(1000, 100)], 10, id="one job"),
        pytest.param([(1000, 90), (1000, 110)], 10, id="one size"),
        pytest.param([(1000, 100), (500, 75)], 55, id="a fixed cost"),
        pytest.param([(1000, 60), (500, 80)], 70, id="the larger was quicker"),
        pytest.param([(1000, 140), (500, 10)], 10, id="the line would fall below zero"),
    ],
)
def test_a_small_jobs_time_is_predicted_from_larger_ones(timed, seconds):
    durations = Durations()
    for tokens, taken in timed:
        durations.learn(job(tokens), taken)
        predicted = durations.predict(job(100))
    assert predicted == pytest.approx(seconds)
    assert durations.predict(job(100, until="lexicon")) == pytest.approx(seconds / 4)
    assert durations.predict(job(100, system="b")) is None


def test_the_larger_job_goes_first_when_predictions_tie():
    durations = Durations()
    durations.learn(job(1000), 60)
    durations.learn(job(500), 80)
    assert durations.rank(job(400)) < durations.rank(job(200))
