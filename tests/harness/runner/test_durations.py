from types import SimpleNamespace

import pytest

from umtbench.runner.durations import Durations


def job(tokens, until="end", system="a"):
    side = SimpleNamespace(tokens=tokens // 2)
    data = SimpleNamespace(training={"src": side, "trg": side})
    return SimpleNamespace(data=data, until=until, system=SimpleNamespace(title=system))


def after(*timed):
    durations = Durations()
    for tokens, seconds, *keys in timed:
        durations.learn(job(tokens, *keys), seconds)
        durations.predict(job(tokens))  # A fit must not outlast the next job's time.
    return durations


@pytest.mark.parametrize(
    ("timed", "seconds"),
    [
        pytest.param([(1600, 100)], 25, id="one job"),
        pytest.param([(1600, 90), (1600, 110)], 25, id="one size"),
        pytest.param([(10**6, 60), (10**4, 80)], 70, id="the larger was quicker"),
        pytest.param([(10**5, 1000), (10**3, 1)], 100 * 1001 / 101_000, id="at most in proportion"),
    ],
)
def test_a_small_jobs_time_is_predicted_from_larger_ones(timed, seconds):
    durations = after(*timed)
    assert durations.predict(job(100)) == pytest.approx(seconds)
    assert durations.predict(job(100, until="lexicon")) == pytest.approx(seconds / 4)
    assert durations.predict(job(100, system="b")) is None


def test_two_jobs_of_nearly_one_size_say_little_about_other_sizes():
    assert after((1600, 110), (1500, 90)).predict(job(100)) == pytest.approx(25, rel=0.05)


def test_many_sizes_show_that_time_is_in_proportion():
    durations = after(*((10**power, 10**power / 100) for power in range(2, 7)))
    assert durations.predict(job(2 * 10**6)) == pytest.approx(20_000, rel=0.01)


def test_a_job_that_is_overdue_still_needs_time():
    durations = after((1000, 100))
    assert [durations.remaining(job(1000), elapsed) for elapsed in (0, 30, 200)] == pytest.approx(
        [100, 70, 20]
    )


def test_a_job_smaller_than_any_timed_one_does_not_wait_for_the_short_jobs():
    durations = after((10**6, 20), (10**6, 8, "lexicon", "b"))
    small, short = job(1000), job(10**6, "lexicon", "b")
    assert durations.predict(small) < durations.predict(short)
    assert durations.rank(small) < durations.rank(short)
    durations.learn(small, 1)
    assert durations.rank(small) > durations.rank(short)


def test_the_larger_job_goes_first_when_predictions_tie():
    durations = after((1000, 60), (500, 80))
    assert durations.rank(job(400)) < durations.rank(job(200))
