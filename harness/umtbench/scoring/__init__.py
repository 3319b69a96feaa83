"""Scores of translations and lexicons, and checks on whether an output is fit to be scored."""

from umtbench.scoring.comparison import Comparison, paired_bootstrap
from umtbench.scoring.diagnostics import output_warnings
from umtbench.scoring.files import score_files
from umtbench.scoring.lexicon import LexiconScore, score_lexicon
from umtbench.scoring.metrics.bleu import check_tokenizer
from umtbench.scoring.scores import Scores, score

__all__ = [
    "Comparison",
    "LexiconScore",
    "Scores",
    "check_tokenizer",
    "output_warnings",
    "paired_bootstrap",
    "score",
    "score_files",
    "score_lexicon",
]
