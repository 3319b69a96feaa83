"""Measuring two corpora, and applying the fitted forecast to the measurements."""

from umtbench.diagnosis import forecast
from umtbench.diagnosis.measurements import CorpusMeasurements, measure_corpora
from umtbench.diagnosis.settings import DiagnoseSettings


class Diagnosis(CorpusMeasurements, frozen=True):
    chance: float
    """The probability that the lexicon of `artetxe`, with the preset `small`, does not collapse."""
    verdict: forecast.ForecastVerdict
    verdict_record: forecast.VerdictRecord
    mismatch: float
    """The probability that the corpora are as far apart as those of a different-domain cell."""
    advice: forecast.Advice
    advice_record: forecast.AdviceRecord
    reliability: dict[str, forecast.Separation]
    untested: list[str]


def diagnose_corpora(settings: DiagnoseSettings) -> Diagnosis:
    return apply_forecast(measure_corpora(settings), forecast.Forecast.load(forecast.FILE))


def apply_forecast(measurements: CorpusMeasurements, fitted: forecast.Forecast) -> Diagnosis:
    inputs = measurements.inputs
    chance = fitted.working.probability(forecast.working_features(inputs))
    mismatch = fitted.mismatch.probability(forecast.mismatch_features(inputs))
    verdict, advice = forecast.verdict_of(chance), forecast.advice_of(mismatch)
    return Diagnosis(
        **dict(measurements),
        chance=chance,
        verdict=verdict,
        verdict_record=fitted.verdicts[verdict],
        mismatch=mismatch,
        advice=advice,
        advice_record=fitted.advice[advice],
        reliability=fitted.separation,
        untested=list(fitted.untested(inputs, (measurements.source.language, measurements.target.language))),
    )
