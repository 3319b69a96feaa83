"""A static site: `index.html`, and next to it one folder with the other pages, tables and charts."""

import base64
import json
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from umtbench.common import locations
from umtbench.common.parallel import background_map, parallel_map
from umtbench.common.units import counted
from umtbench.common.written import INDEX, SITE_FILES, SiteKind
from umtbench.html import charts
from umtbench.html.exports import export_table
from umtbench.html.grid import Grid
from umtbench.html.site_folder import replace_site

_NAME_LENGTH = 80


@dataclass(frozen=True)
class RenderedTable:
    grid: Grid
    name: str
    downloads: dict[str, str]


@dataclass(frozen=True)
class RenderedChart:
    chart: charts.Chart
    svg: Markup
    href: str


class Site:
    """Collects the files in memory until `finish`, so a build that fails leaves the earlier site intact."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._names: set[str] = set()
        self._files: dict[str, bytes] = {}
        self._charts: list[tuple[charts.Chart, str]] = []
        self._drawn: list[bytes] = []
        """The SVG of the first charts."""
        self._mark = uuid.uuid4().hex  # No text of a user's holds it.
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
        """Reserve a unique name that is safe in a path and a URL, whatever characters the words contain."""
        name = stem = slug(*words)
        number = 1
        while name in self._names:
            number += 1
            name = f"{stem}-{number}"
        self._names.add(name)
        return name

    def address(self, *words: str) -> str:
        """Reserve the address of a page, so that other pages can link to it before it is written."""
        return f"{SITE_FILES}/{self.name(*words)}.html"

    def table(self, grid: Grid, *prefix: str, chart: charts.Chart | None = None) -> RenderedTable:
        """Add the table's exported files, unless it is empty. `chart` is the same table as a chart."""
        name = self.name(*prefix, grid.title)
        texts = export_table(grid) if grid.rows else {}
        if chart:
            texts["svg"] = self._placeholder(chart, name)
        files = {suffix: self._add(f"{SITE_FILES}/{name}.{suffix}", text) for suffix, text in texts.items()}
        return RenderedTable(grid, name, files)

    def figure(self, chart: charts.Chart, *prefix: str) -> RenderedChart:
        name = self.name(*prefix, chart.title, "figure")
        svg = self._placeholder(chart, name)
        return RenderedChart(chart, Markup(svg), self._add(f"{SITE_FILES}/{name}.svg", svg))

    def page(self, href: str, template: str, **context: object) -> None:
        root = "" if href == INDEX else "../"
        self._add(href, self._templates.get_template(f"{template}.html.jinja").render(context, root=root))

    @contextmanager
    def drawing(self) -> Iterator[None]:
        """While the block runs, other cores draw the charts that have been added so far."""
        with background_map(_draw, self._charts[len(self._drawn) :]) as finish:
            yield
            self._drawn += finish()

    def finish(self, kind: SiteKind, sources: str | None = None) -> Path:
        """Write the site in place of any earlier one. `sources` is the hash of the inputs of this build."""
        drawn = self._drawn + parallel_map(_draw, self._charts[len(self._drawn) :])
        placeholder = re.compile(rf"{self._mark}-(\d+);".encode())
        files = {
            href: placeholder.sub(lambda m: drawn[int(m[1])], data) for href, data in self._files.items()
        }
        replace_site(self._root, kind, files, sources)
        return self._root / INDEX

    def _placeholder(self, chart: charts.Chart, name: str) -> str:
        """Text that `finish` replaces with the chart's SVG."""
        self._charts.append((chart, name))
        return f"{self._mark}-{len(self._charts) - 1};"

    def _add(self, href: str, text: str) -> str:
        self._files[href] = f"{text}\n".encode()
        return href


def _draw(named: tuple[charts.Chart, str]) -> bytes:
    return charts.as_svg(*named).encode()


def slug(*words: str) -> str:
    return "-".join(re.findall("[a-z0-9]+", " ".join(words).lower()))[:_NAME_LENGTH] or "unnamed"


def packed(data: object) -> str:
    """Compressed JSON in base 64, which `unpack` of elements.js reads."""
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()
