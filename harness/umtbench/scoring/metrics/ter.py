"""sacreBLEU's TER for each sentence, within a limit on the work that its search for shifts may take."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.ter import TER as SacreTer

from umtbench.language.segmentation import is_unsegmented
from umtbench.scoring.metrics import Measurement, Metric, References, Scoring, Source, blanks_as_missing
from umtbench.scoring.metrics.ter_search import Budget, OutOfSteps, count_edits, min_steps
from umtbench.stats.bootstrap import Floats

MAX_LINE_WORDS = 400
STEPS_PER_SENTENCE = 20_000
"""The limit is on the average. It counts steps, not seconds, so that every machine gives the same result."""
MIN_STEP_LIMIT = 20_000_000

_UNSPACED_TOKENIZERS = ("zh", "ja-mecab")


class Ter(Metric):
    """Two columns: the number of edits, and the mean length of the references."""

    name, title = "ter", "TER"
    higher_is_better = False
    is_slow = True

    def measure(
        self, output: Sequence[str], references: References, scoring: Scoring, source: Source = None
    ) -> Measurement:
        """A line over MAX_LINE_WORDS is left out alone. If the steps run out, all lines are left out."""
        references, is_unspaced = blanks_as_missing(references), scoring.tokenize in _UNSPACED_TOKENIZERS
        ter = SacreTer(normalized=is_unspaced, asian_support=is_unspaced, references=references)
        signature = ter.get_signature().format()
        counts = np.full((len(output), 2), np.nan)
        if not is_unspaced and is_unsegmented(line for lines in references for line in lines if line):
            return Measurement(
                counts, signature, "it counts words, and the references have no spaces between theirs"
            )
        sentences, too_long = {}, []
        for index, lines in enumerate(zip(output, *references, strict=True)):
            tokenized = [ter.tokenizer(line.rstrip()).split() for line in lines if line is not None]
            if max(map(len, tokenized)) <= MAX_LINE_WORDS:
                sentences[index] = tokenized
            else:
                too_long.append(index + 1)

        limit = max(MIN_STEP_LIMIT, STEPS_PER_SENTENCE * len(output))
        budget = Budget(limit)
        try:
            # For a test of many paragraphs, the lengths alone show that the search would exceed the limit.
            budget.check(sum(min_steps(words, ref) for words, *refs in sentences.values() for ref in refs))
            for index, (words, *refs) in sentences.items():
                edits = min(count_edits(words, reference, budget) for reference in refs)
                counts[index] = edits, sum(map(len, refs)) / len(refs)
        except OutOfSteps:
            reason = f"its search for shifts needs over {limit:,} steps, as on paragraphs or repetitive lines"
            return Measurement(np.full_like(counts, np.nan), signature, reason)
        if too_long:
            where = f"{len(too_long)} of {len(output)} lines (first: line {too_long[0]})"
            reason = f"the output or a reference has over {MAX_LINE_WORDS} words in {where}"
            return Measurement(counts, signature, reason)
        return Measurement(counts, signature)

    def score(self, sums: Floats) -> Floats:
        edits, words = sums[..., 0], sums[..., 1]
        return 100 * np.where(words == 0, edits > 0, edits / np.where(words == 0, 1, words))


TER = Ter()
