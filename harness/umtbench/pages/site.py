"""`index.html`, and beside it one folder of further pages, tables and figures."""

import re
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from umtbench import locations
from umtbench.atomic import replacing
from umtbench.pages import charts
from umtbench.pages.exports import exports
from umtbench.pages.grid import Grid
from umtbench.units import counted

INDEX = "index.html"
FILES = "umtbench-files"
_NAME_LENGTH = 80


@dataclass(frozen=True)
class Exhibit:
    grid: Grid
    name: str
    downloads: dict[str, str]


@dataclass(frozen=True)
class Picture:
    chart: charts.Chart
    svg: Markup
    href: str


class Site:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._names: set[str] = set()
        self._written: set[Path] = set()
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(locations.REPORTS),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters["counted"] = counted
        self._templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}

    def name(self, *words: str) -> str:
        """A new name that is safe in a path and an address, whatever the words hold."""
        name = stem = slug(*words)
        number = 1
        while name in self._names:
            number += 1
            name = f"{stem}-{number}"
        self._names.add(name)
        return name

    def address(self, *words: str) -> str:
        """For a page that is yet to be written."""
        return f"{FILES}/{self.name(*words)}.html"

    def table(self, grid: Grid, *owner: str, drawn: charts.Chart | None = None) -> Exhibit:
        """Write the table's exports, unless it is empty. `drawn` is the same table as a figure."""
        name = self.name(*owner, grid.title)
        texts = exports(grid) if grid.rows else {}
        if drawn:
            texts["svg"] = charts.as_svg(drawn, name)
        files = {suffix: self._write(f"{FILES}/{name}.{suffix}", text) for suffix, text in texts.items()}
        return Exhibit(grid, name, files)

    def figure(self, chart: charts.Chart, *owner: str) -> Picture:
        name = self.name(*owner, chart.title, "figure")
        svg = charts.as_svg(chart, name)
        return Picture(chart, Markup(svg), self._write(f"{FILES}/{name}.svg", svg))

    def page(self, href: str, template: str, **context: object) -> None:
        root = "" if href == INDEX else "../"
        self._write(href, self._templates.get_template(f"{template}.html.jinja").render(context, root=root))

    def finish(self) -> Path:
        """Remove what an earlier build left, so that no stale table is taken for a current one."""
        for path in self._root.glob(f"{FILES}/[a-z0-9]*"):
            if path not in self._written and path.suffix in (".html", ".svg", ".csv", ".md", ".tex"):
                path.unlink(missing_ok=True)
        return self._root / INDEX

    def _write(self, href: str, text: str) -> str:
        self._written.add(self._root / href)
        with replacing(self._root / href, durable=False) as stream:
            stream.write(f"{text}\n".encode())
        return href


def slug(*words: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))[:_NAME_LENGTH] or "unnamed"
