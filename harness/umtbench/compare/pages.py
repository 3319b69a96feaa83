"""The pages of a comparison: a first page, and one for each further cell or pair."""

from dataclasses import dataclass, field
from pathlib import Path

from umtbench.common.errors import InputError
from umtbench.common.written import INDEX
from umtbench.compare.inputs import ComparedCell, Inputs
from umtbench.compare.paired_tests import Findings, cell_groups
from umtbench.compare.tables import cell_tables, lead_table, pair_matrix, ranking_table
from umtbench.error_analysis.analyser import Examples, Explanation, Outputs
from umtbench.html.entries import INTERVAL_NOTE
from umtbench.html.error_tables import breakdowns, overview_table
from umtbench.html.explanations import ExplanationView, explanation_charts, view_explanation
from umtbench.html.grid import Grid
from umtbench.html.lexicon_browser import lexicon_browser
from umtbench.html.site import Site


@dataclass(frozen=True)
class _Pair:
    cell: ComparedCell
    explanation: Explanation
    examples: Examples
    p_value: float | None


@dataclass(frozen=True)
class WrittenPages:
    index: Path
    scope: str
    """The words before the summary, which say of which cells it is."""
    opening: ExplanationView
    tables: list[Grid]
    """The tables that the terminal shows too."""


@dataclass
class _FirstPage:
    title: str
    pair: _Pair
    tables: list[Grid]
    scope: str = ""
    examples_of: str = ""
    more_tables: list[Grid] = field(default_factory=list)
    overview: list[Grid] = field(default_factory=list)


class ComparisonPages:
    def __init__(self, inputs: Inputs, findings: Findings, folder: Path) -> None:
        self._inputs, self._findings, self._site = inputs, findings, Site(folder)
        self._metric = inputs.metrics[0]
        self._has_training = inputs.cells[0].analyser.test.training is not None
        for cell in inputs.cells:
            if lacking := [one.name for one in cell.systems if not cell.analyser.scores(one, self._metric)]:
                where = f" on {cell.name}" if cell.name else ""
                reason = "".join(
                    f" ({w})" for w in inputs.warnings if f"{self._metric.title} is left out" in w
                )[:300]
                raise InputError(
                    f"{lacking[0]} has no {self._metric.title}{where}{reason}; choose another metric="
                )

    def write(self) -> WrittenPages:
        site, page = self._site, self._of_cells() if self._inputs.is_stored else self._of_files()
        charts = explanation_charts(page.pair.explanation, self._has_training)
        view = self._page(
            INDEX,
            page.title,
            page.pair,
            scope=page.scope,
            examples_of=page.examples_of,
            scores=[site.table(grid) for grid in (*page.tables, *page.more_tables)],
            charts=[site.figure(chart) for chart in charts],
            overview=[site.table(grid, "every system") for grid in page.overview],
            lexicons=lexicon_browser(site, self._inputs.lexicons),
        )
        return WrittenPages(site.finish("comparison"), page.scope, view, page.tables)

    def _of_files(self) -> _FirstPage:
        """Two files keep their order. Of more, each is explained against the best."""
        inputs, findings, metric, [cell] = self._inputs, self._findings, self._metric, self._inputs.cells
        means = {score.system: score.score for score in findings.scores if score.metric == metric.name}
        ranked = sorted(cell.systems, key=lambda one: -metric.sign * means[one.name])
        order = [one.name for one in ranked]
        first, *others = ranked if ranked[2:] else cell.systems
        pairs = {other.name: self._pair(cell, first, other) for other in others}
        pages = {
            name: self._further_page(f"{first.name} against {name}", pair)
            for name, pair in pairs.items()
            if others[1:]
        }
        tables = [
            ranking_table(inputs, findings, order),
            lead_table(inputs, findings, [(first.name, n) for n in pairs], pages),
        ]
        page = _FirstPage(f"{first.name} against {others[0].name}", pairs[others[0].name], tables)
        if others[1:]:
            page.title, page.scope = f"{len(ranked)} systems compared", "The first two: "
            page.more_tables = [pair_matrix(findings, one, order) for one in inputs.metrics]
            figures = [(one.name, cell.analyser.figures(one, metric)) for one in ranked]
            page.overview = [
                overview_table(part, "System", figures) for part in breakdowns(metric, self._has_training)
            ]
        return page

    def _of_cells(self) -> _FirstPage:
        inputs, title = self._inputs, " against ".join(self._inputs.origins)
        pairs = {cell.name: self._pair(cell, *cell.systems) for cell in inputs.cells}
        pages = {
            name: self._further_page(f"{title}, on {name}", pair)
            for name, pair in pairs.items()
            if len(pairs) > 1
        }
        tables = cell_tables(inputs, self._findings, pages)
        for name, group in cell_groups(inputs.cells).items():
            members = [pairs[cell.name] for cell in group]
            if mean := Explanation.over_cells([pair.explanation for pair in members]):
                widest = max(members, key=lambda pair: abs(pair.explanation.difference.size))
                pair = _Pair(widest.cell, mean, widest.examples, mean.difference.p_two_sided)
                return _FirstPage(title, pair, tables, f"In the {name}: ", widest.cell.name)
        return _FirstPage(title, pairs[inputs.cells[0].name], tables, f"On {inputs.cells[0].name}: ")

    def _pair(self, cell: ComparedCell, first: Outputs, second: Outputs) -> _Pair:
        explanation = cell.analyser.explain(first, second, self._metric)
        test = self._findings.test(cell.name, self._metric, first.name, second.name)
        assert explanation and test
        return _Pair(cell, explanation, cell.analyser.examples(first, second, self._metric), test.p_value)

    def _further_page(self, title: str, pair: _Pair) -> str:
        href = self._site.address(pair.cell.name or title)
        empty = dict.fromkeys(["scope", "examples_of", "scores", "charts", "overview", "lexicons"], "")
        self._page(href, title, pair, **empty)
        return href

    def _page(self, href: str, title: str, pair: _Pair, **content: object) -> ExplanationView:
        inputs, prefix = self._inputs, "" if href == INDEX else pair.cell.name or pair.explanation.names[1]
        view = view_explanation(
            pair.explanation,
            pair.examples,
            lambda grid: self._site.table(grid, prefix),
            has_training=self._has_training,
            p_value=pair.p_value,
        )
        self._site.page(
            href,
            "comparison",
            title=title,
            subject=inputs.subject,
            view=view,
            languages=pair.cell.languages,
            interval_note=INTERVAL_NOTE,
            notes=inputs.notes,
            warnings=inputs.warnings,
            origins=list(inputs.origins.items()),
            signatures=inputs.signatures,
            **content,
        )
        return view
