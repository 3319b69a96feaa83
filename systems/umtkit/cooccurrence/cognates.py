"""Finding cognates and loanwords with a transliteration model, learned from similarly spelled matches."""

from collections.abc import Collection, Sequence

from umtkit.cooccurrence.lexicon import Lexicon, LexiconSettings, best_first
from umtkit.cooccurrence.spelling import romanise, spelling_similarity
from umtkit.cooccurrence.units import is_word
from umtkit.ragged import Ragged
from umtkit.smt.decoder import SearchSettings, Translator
from umtkit.smt.kneser_ney import LanguageModelSettings, kneser_ney
from umtkit.smt.training import PhraseSettings, train_table
from umtkit.stats import count, without_notes
from umtkit.text.preprocess import Bitext
from umtkit.vocabulary import MARKERS

# The model is trained on the pairs whose score and spelling similarity exceed these.
_MIN_SCORE, _MIN_SIMILARITY = 0.05, 0.1
_MIN_COGNATES = 30
_SPELLINGS = 5  # transliterations of each word
_UNMATCHED = -0.05  # the score, before its bonus, of a transliteration that the contexts did not suggest
_UNSEEN = 0.5  # the largest share of the bonus for a transliteration that is not in the target text
_SHORT, _LONG = 3, 9  # The bonus grows between these two word lengths.
_SEARCH = SearchSettings(options=6, stack=12, pop_limit=20, distortion_limit=0)
_WORD_BOUNDARY = " "


def with_cognates(lexicon: Lexicon, target_words: Collection[str], settings: LexiconSettings) -> Lexicon:
    """Add transliterations of each word to its candidates."""
    confident = _confident_pairs(lexicon)
    similarities = spelling_similarity(romanise(confident.values()), romanise(confident))
    cognates = [
        (f, e)
        for (e, f), value in zip(confident.items(), similarities, strict=True)
        if value > _MIN_SIMILARITY and f != e
    ]
    count("cognates", len(cognates))
    if not settings.cognates or len(cognates) < _MIN_COGNATES:
        return lexicon
    words, extended = [f for f in lexicon if is_word(f) and len(f) > _SHORT], dict(lexicon)
    for f, spellings in zip(words, _transliterate(words, cognates, target_words), strict=True):
        scores, bonus = dict(lexicon[f]), settings.cognates * (min(len(f), _LONG) - _SHORT) / (_LONG - _SHORT)
        for rank, e in enumerate(spellings):
            if e in target_words:
                scores[e] = max(scores.get(e, _UNMATCHED), _UNMATCHED) + bonus / (1 + rank / 2)
            elif rank == 0 and e:
                scores[e] = _UNMATCHED + bonus * _UNSEEN * len(cognates) / len(confident)
        extended[f] = best_first(scores, settings.candidates)
    return extended


def _confident_pairs(lexicon: Lexicon) -> dict[str, str]:
    """For each target word, the highest-scoring source word whose best translation it is."""
    best = []
    for f, candidates in lexicon.items():
        if candidates:
            e = next(iter(candidates))
            best.append((candidates[e], f, e))
    return {e: f for score, f, e in sorted(best) if score > _MIN_SCORE and is_word(f) and is_word(e)}


def _transliterate(
    words: Sequence[str], examples: Sequence[tuple[str, str]], target_words: Collection[str]
) -> list[list[str]]:
    """The transliterations of each word, best first, by a phrase-based model of letters."""
    table = train_table(
        Bitext(*map(_letters, zip(*examples, strict=True))), PhraseSettings(max_length=5, max_entries=6)
    )
    with without_notes():
        lm = kneser_ney(
            _letters(list(filter(is_word, target_words))), LanguageModelSettings(order=6, prune=0)
        )
    candidates = Translator.untuned(table, lm).n_best(_letters(words), _SPELLINGS, _SEARCH)
    spellings: list[list[str]] = [[] for _ in words]
    for word, letters in zip(candidates.sentence.tolist(), candidates.words, strict=True):
        spellings[word].append(
            "".join(chr(letter - len(MARKERS)) for letter in letters).replace(_WORD_BOUNDARY, "")
        )
    return spellings


def _letters(words: Sequence[str]) -> Ragged:
    return Ragged.from_rows(
        [ord(letter) + len(MARKERS) for letter in f"{_WORD_BOUNDARY}{word}{_WORD_BOUNDARY}"] for word in words
    )
