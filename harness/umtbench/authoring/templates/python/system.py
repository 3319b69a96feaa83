"""Unsupervised word-by-word translation, after Koehn and Knight (2002).

The word table starts with the strings that both languages share. Each round then pairs the words that are
spelt alike and whose neighbours are translations of each other. The next round starts from those pairs.
"""

import json
import math
import random
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

Table = dict[str, str]
Vectors = dict[str, dict[str, float]]

# A word is whatever lies between spaces and ASCII punctuation, so any script's marks stay inside it.
WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")
WINDOW = 2
KEEP = 0.9  # The share of the table that a round uses. Dropping some lets a wrong pair be undone.
SPELLING = 0.5  # The weight of spelling, where context has weight 1.
FREQUENCY = 0.05  # The weight of the gap between two words' log frequencies.


def read(path: str) -> list[str]:
    # A line ends at \n only. splitlines(), or open() without newline=, would also split at \r.
    with Path(path).open(encoding="utf-8", newline="\n") as file:
        return [line.removesuffix("\n") for line in file]


def write(path: str, lines: Iterable[str]) -> None:
    Path(path).write_bytes("".join(f"{line}\n" for line in lines).encode())


class Corpus:
    def __init__(self, path: str, size: int) -> None:
        self.counts: Counter[str] = Counter()
        self.near: dict[str, Counter[str]] = defaultdict(Counter)
        for line in read(path):
            words = WORD.findall(line.lower())
            self.counts.update(words)
            for i, word in enumerate(words):
                self.near[word].update(words[max(0, i - WINDOW) : i] + words[i + 1 : i + 1 + WINDOW])
        self.total = self.counts.total()
        self.frequent = {word: math.log(n / self.total) for word, n in self.counts.most_common(size)}

    def vectors(self, anchors: Table) -> Vectors:
        """Describe each frequent word by its letter trigrams and by its neighbours' entries in `anchors`."""
        vectors = {}
        for word in self.frequent:
            chance = 2 * WINDOW * self.counts[word] / self.total
            context = {
                f"near {anchors[other]}": pmi
                for other, n in self.near[word].items()
                if other in anchors and (pmi := math.log(n / (chance * self.counts[other]))) > 0
            }
            spelling = {f" {word} "[i : i + 3]: 1.0 for i in range(len(word))}
            vectors[word] = scaled(context, 1) | scaled(spelling, SPELLING)
        return vectors


def scaled(vector: dict[str, float], weight: float) -> dict[str, float]:
    norm = math.hypot(*vector.values()) / math.sqrt(weight)
    return {feature: value / norm for feature, value in vector.items()}


def match(source: Corpus, target: Corpus, table: Table) -> Table:
    """Return the pairs of words that are each other's best match."""
    words_by_feature = defaultdict(list)
    for word, vector in target.vectors({word: word for word in table.values()}).items():
        for feature, value in vector.items():
            words_by_feature[feature].append((word, value))
    best: dict[str, tuple[float, str]] = {}
    for word, vector in source.vectors(table).items():
        scores = {other: -FREQUENCY * abs(source.frequent[word] - f) for other, f in target.frequent.items()}
        for feature, value in vector.items():
            for other, weight in words_by_feature[feature]:
                scores[other] += value * weight
        score, other = max((score, other) for other, score in scores.items())
        best[other] = max(best.get(other, (0.0, "")), (score, word))
    return {word: other for other, (_, word) in best.items() if word}


def train(src: str, trg: str, model: str, params: str, seed: str, stats: str) -> None:
    """The two texts are not aligned. All that the other commands need goes into the folder `model`."""
    settings = json.loads(Path(params).read_bytes())
    source, target = Corpus(src, settings["vocabulary"]), Corpus(trg, settings["vocabulary"])
    generator = random.Random(int(seed))  # The same seed must give the same output.
    shared = {word: word for word in source.counts if word in target.counts}
    table: Table = {}
    for _ in range(settings["rounds"]):
        kept = {word: other for word, other in (shared | table).items() if generator.random() < KEEP}
        table = match(source, target, kept)
    Path(model, "table.json").write_text(json.dumps(table))
    Path(stats).write_text(json.dumps({"table_size": len(table)}))  # Optional: results carry it.


def load(model: str) -> Table:
    return dict(json.loads(Path(model, "table.json").read_bytes()))


def translate(model: str, source: str, output: str) -> None:
    """Write one line of plain, cased text for each line of the input, blank ones too, in order."""
    table = load(model)

    def replace(found: re.Match[str]) -> str:
        word = found[0]
        other = table.get(word.lower(), word)
        if other.lower() == word.lower():
            return word
        return other.capitalize() if word[0].isupper() else other

    write(output, (WORD.sub(replace, line) for line in read(source)))


def lexicon(model: str, source: str, output: str) -> None:
    """Write each word's best translation, or a blank line if it is unknown."""
    table = load(model)
    write(output, (table.get(word.lower(), "") for word in read(source)))


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "train":
        train(*arguments)
    else:
        {"translate": translate, "lexicon": lexicon}[command](*arguments)
