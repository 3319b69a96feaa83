"""Cognates and loanwords: a translator of letters, learned from matches that are spelled alike."""

from collections.abc import Collection, Sequence

from umtkit.cooccurrence.lexicon import Lexicon, LexiconSettings, best_first
from umtkit.cooccurrence.spelling import likeness, romanise
from umtkit.cooccurrence.units import is_word
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.stats import count, without_notes
from umtkit.text.preprocess import Bitext
from umtkit.vocabulary import MARKERS

_SURE, _ALIKE = 0.05, 0.1  # the score and the likeness of a pair that is learned from
_FEWEST = 30
_SPELLINGS = 5
_UNMATCHED = -0.05  # the score of a respelling that the contexts did not suggest, before its bonus
_UNSEEN = 0.5  # the share of the bonus, if the target text lacks the respelling and all pairs are cognates
_SHORT, _LONG = 3, 9  # letters, between which the bonus grows
_SEARCH = SearchSettings(options=6, stack=12, pop_limit=20, distortion_limit=0)
_EDGE = " "


def with_cognates(lexicon: Lexicon, target_words: Collection[str], settings: LexiconSettings) -> Lexicon:
    sure = _sure_pairs(lexicon)
    alike = likeness(romanise(sure.values()), romanise(sure))
    cognates = [
        (f, e) for (e, f), value in zip(sure.items(), alike, strict=True) if value > _ALIKE and f != e
    ]
    count("cognates", len(cognates))
    if not settings.cognates or len(cognates) < _FEWEST:
        return lexicon
    words, grown = [f for f in lexicon if is_word(f) and len(f) > _SHORT], dict(lexicon)
    for f, spellings in zip(words, _respell(words, cognates, target_words), strict=True):
        own, bonus = dict(lexicon[f]), settings.cognates * (min(len(f), _LONG) - _SHORT) / (_LONG - _SHORT)
        for rank, e in enumerate(spellings):
            if e in target_words:
                own[e] = max(own.get(e, _UNMATCHED), _UNMATCHED) + bonus / (1 + rank / 2)
            elif rank == 0 and e:
                own[e] = _UNMATCHED + bonus * _UNSEEN * len(cognates) / len(sure)
        grown[f] = best_first(own, settings.candidates)
    return grown


def _sure_pairs(lexicon: Lexicon) -> dict[str, str]:
    """For each target word, the source word that is surest of it."""
    firsts = ((score, f, e) for f, own in lexicon.items() for e, score in list(own.items())[:1])
    return {e: f for score, f, e in sorted(firsts) if score > _SURE and is_word(f) and is_word(e)}


def _respell(
    words: Sequence[str], examples: Sequence[tuple[str, str]], target_words: Collection[str]
) -> list[list[str]]:
    """Some spellings of each word, best first."""
    table = train_table(
        Bitext(*map(_letters, zip(*examples, strict=True))), PhraseSettings(max_length=5, max_entries=6)
    )
    with without_notes():
        lm = kneser_ney(
            _letters(list(filter(is_word, target_words))), LanguageModelSettings(order=6, prune=0)
        )
    found = Translator.untuned(table, lm).n_best(_letters(words), _SPELLINGS, _SEARCH)
    spellings: list[list[str]] = [[] for _ in words]
    for word, letters in zip(found.sentence.tolist(), found.words, strict=True):
        spellings[word].append("".join(chr(letter - len(MARKERS)) for letter in letters).replace(_EDGE, ""))
    return spellings


def _letters(words: Sequence[str]) -> Ragged:
    return Ragged.from_rows(
        [ord(letter) + len(MARKERS) for letter in f"{_EDGE}{word}{_EDGE}"] for word in words
    )
