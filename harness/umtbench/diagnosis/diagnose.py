"""From two corpora to a verdict."""

from umtbench.diagnosis import forecast
from umtbench.diagnosis.evidence import CorpusMeasurements, gather
from umtbench.diagnosis.forecast import Advice, AdviceRecord, Forecast, Separation, Verdict, VerdictRecord
from umtbench.diagnosis.settings import DiagnoseSettings


class Diagnosis(CorpusMeasurements, frozen=True):
    chance: float
    """That the lexicon of `artetxe`, with the preset `small`, does not collapse."""
    verdict: Verdict
    verdict_record: VerdictRecord
    mismatch: float
    """The chance that the corpora are as far apart as those of a different-domain cell."""
    advice: Advice
    advice_record: AdviceRecord
    reliability: dict[str, Separation]
    untested: list[str]


def diagnose_corpora(settings: DiagnoseSettings) -> Diagnosis:
    return judge(gather(settings), Forecast.load(forecast.FILE))


def judge(evidence: CorpusMeasurements, fitted: Forecast) -> Diagnosis:
    figures = evidence.figures
    chance = fitted.working.probability(forecast.working_features(figures))
    mismatch = fitted.mismatch.probability(forecast.mismatch_features(figures))
    verdict, advice = forecast.verdict_of(chance), forecast.advice_of(mismatch)
    return Diagnosis(
        **dict(evidence),
        chance=chance,
        verdict=verdict,
        verdict_record=fitted.verdicts[verdict],
        mismatch=mismatch,
        advice=advice,
        advice_record=fitted.advice[advice],
        reliability=fitted.separation,
        untested=list(fitted.untested(figures, (evidence.source.language, evidence.target.language))),
    )
