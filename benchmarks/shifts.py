"""How often the check of line lengths finds a shift that is there, and one that is not."""

import argparse
import random
from pathlib import Path

from umtbench.common.tables import Table
from umtbench.common.text import iter_lines
from umtbench.stats.shifts import find_shifts

CORPORA = {"Europarl": "europarl/train.{}.xz", "Multi30k": "multi30k/train.{}.gz"}
SIZES = (12, 20, 50, 200)
TRIALS = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, rows = parser.parse_args().data, []
    for name, pattern in CORPORA.items():
        french, english = (list(map(len, iter_lines(data / pattern.format(code)))) for code in ("fr", "en"))
        shifted_lines = sum(shift.stop - shift.start for shift in find_shifts(french, english))
        print(f"{name}: {shifted_lines} of {len(french):,} lines are taken for shifted")
        starts = random.Random(0).sample(range(len(french) - max(SIZES) - 1), TRIALS)
        for offset, text in ((1, "shifted by a line"), (0, "aligned")):
            found = [
                sum(
                    bool(find_shifts(french[n : n + size], english[n + offset : n + offset + size]))
                    for n in starts
                )
                for size in SIZES
            ]
            rows.append([f"{name}, {text}", *(f"{count / TRIALS:.1%}" for count in found)])
    columns = [f"{size} lines" for size in SIZES]
    print(Table(["passages", *columns], rows, columns).as_text())


if __name__ == "__main__":
    main()
