"""The report, the leaderboard and comparisons in a real browser, and their tables in LaTeX."""

import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from lxml import etree, html
from sacrebleu import sentence_chrf
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

pytestmark = pytest.mark.pages

MARKUP = r"""</script><img src=x onerror=alert(1)> $x^2$ _a& \end{tabular} 100% #1 ~ -- ?` "q" {"""
SCRIPTS = ["Привет, мир.", "नमस्ते संसार।", "ශ්‍රී ලංකා"]
CELL = "umtbench-files/cell-fr-en-disjoint-parl.html"


def require(*programs):
    if missing := [name for name in programs if not shutil.which(name)]:
        pytest.skip(f"{missing[0]} is not on PATH")


@pytest.fixture(scope="module")
def chromium():
    require("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    # No name resolves, so that neither a page nor the browser itself can reach another machine.
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "no-proxy-server",
        "host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    """A browser that fails the test on any console message, and on any request that is not for a file."""
    chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    chromium.set_window_size(1300, 900)
    yield chromium
    events = [json.loads(entry["message"])["message"] for entry in chromium.get_log("performance")]
    urls = [e["params"]["request"]["url"] for e in events if e["method"] == "Network.requestWillBeSent"]
    assert urls and {urlparse(url).scheme for url in urls} <= {"file", "data"}
    assert chromium.get_log("browser") == []


@pytest.fixture
def sites(project, report):
    """A report, a leaderboard and two comparisons, with markup and three scripts in names and sentences."""
    pairs = project.bitext("test", 40) + [(f"frba {line}", f"enba {line}") for line in (*SCRIPTS, MARKUP)]
    for language, lines in zip(("fr", "en"), zip(*pairs, strict=True), strict=True):
        project.write(f"test.{language}", list(lines))
    project.supervised_system()
    cells = [
        {"dictionary": "extracted", "low_resource": True},
        {"condition": "parallel", "dictionary": "extracted"},
    ]
    # The dev set is the test, which gives every cell a warning.
    project.suite(
        *({**cell, "dev": "again"} for cell in cells),
        {"condition": "supervised"},
        tests={"again": {"files": project.files("test")}},
    )
    project.skip_reports()
    project.run("system=sup", "seeds=3")
    assert project.bench("submit", "system=sup", "keeper=true").status == 0
    project.run("seeds=3", "system.stages=true", "system.collapse_seeds=3")
    project.run("seeds=3", f"label={MARKUP}", "system.fault=deciphers-3", f"system.note={MARKUP}")
    project.run("label=broken", "system.fault=exit", "seeds=1", status=1)
    project.draw_charts()
    assert project.bench("report").status == 0
    for words in ([], [f"label={MARKUP}", f"by={MARKUP}"], ["label=broken"]):
        assert project.bench("submit", "system=toy", *words).status == 0
    assert project.bench("leaderboard", "suite=suite.yaml").status == 0
    assert project.bench("compare", "a=toy", f"b={MARKUP}").status == 0
    project.write("poor.en", ["enba" if MARKUP in line else line.replace("enk", "frk") for _, line in pairs])
    files = ["src=test.fr", "ref=test.en", "hyp=test.fr,poor.en,test.en", f"names=copy,{MARKUP},perfect"]
    assert project.bench("compare", *files).status == 0
    return [report.folder, project.root / "site", project.root / "runs/compare", project.root / "compare"]


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return [element.get_property("textContent") for element in find(browser, selector)]


def test_the_pages_and_their_exports(sites, browser, project):
    """The checks share one test, because making the two sites takes longer than all of them."""
    check_every_page_draws_fits_a_phone_and_links_only_to_what_exists(sites, browser)
    check_a_narrow_table_says_that_it_scrolls_and_keeps_its_names(sites, browser)
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    check_the_first_screen_and_the_board_explain_themselves(sites, browser)
    check_tables_sort_and_sentences_can_be_searched_ordered_and_marked(sites, browser)
    check_a_comparison_opens_with_its_causes_and_links_its_pairs(sites, browser)
    check_the_lexicon_can_be_searched_and_filtered(sites, browser)
    check_every_table_compiles_fits_and_keeps_its_text(sites, project)


def check_a_comparison_opens_with_its_causes_and_links_its_pairs(sites, browser):
    browser.get((sites[3] / "index.html").as_uri())
    causes = [cause for cause in find(browser, ".causes li") if cause.rect["y"] < 500]
    assert causes[0].text.startswith(f"{MARKUP} leaves more words untranslated than perfect.")
    assert texts(browser, "#ranking tbody th:nth-child(2)") == ["perfect", MARKUP, "copy"]
    assert f"enba {MARKUP}" in texts(browser, ".differing .text")
    assert {svg.get_attribute("aria-label") for svg in find(browser, "svg")} >= {"Word accuracy by frequency"}
    browser.find_element(By.LINK_TEXT, "copy").click()
    assert texts(browser, ".causes strong")[0] == "copy writes more lines in the wrong language than perfect."

    browser.get((sites[0] / "umtbench-files/system-toy.html").as_uri())
    titles = {"Word accuracy by frequency", "BLEU by sentence length", "Numbers, names and faults"}
    assert titles <= {heading.text for heading in find(browser, "#errors h4")}
    assert texts(browser, "#errors .causes strong")[0] == "toy leaves more lines empty than sup."
    find(browser, "#errors summary")[0].click()
    assert find(browser, "#errors .differing")[0].is_displayed()


def check_the_lexicon_can_be_searched_and_filtered(sites, browser):
    def rows():
        return [row.text.split() for row in find(browser, "#lexicon-words tbody tr")]

    def choose(name, text):
        Select(browser.find_element(By.ID, f"lexicon-{name}")).select_by_visible_text(text)

    browser.get((sites[2] / "index.html").as_uri())
    everything = WebDriverWait(browser, 60).until(lambda _: rows())
    assert texts(browser, "#lexicon-words thead th")[3:] == ["toy: mapping", f"toy ({MARKUP}): final"]
    assert texts(browser, "#lexicon-count") == [f"{len(everything)} of {len(everything)} words"]
    counts = [int(row[1]) for row in everything]
    assert counts == sorted(counts, reverse=True)
    word, _, accepted, *answers = everything[0]
    assert answers == [accepted] * 2 == [f"en{word[2:]}"] * 2
    choose("shown", "Right in only some columns")
    assert rows() == []
    choose("seed", "3")  # Its lexicon is blank.
    assert len(rows()) == len(find(browser, "#lexicon-words .open")) == len(everything)
    browser.find_element(By.ID, "lexicon-search").send_keys(word.upper())
    assert [row[0] for row in rows()] == [word]
    choose("frequency", "Unseen")
    assert rows() == []


def check_a_narrow_table_says_that_it_scrolls_and_keeps_its_names(sites, browser):
    browser.get((sites[0] / "index.html").as_uri())
    assert find(browser, "#scores .scroll-hint")[0].is_displayed()
    [frame], name = find(browser, "#scores .scroll"), find(browser, "#scores tbody th")[0]
    before = name.rect["x"]
    browser.execute_script("arguments[0].scrollLeft = 9999", frame)
    assert frame.get_property("scrollLeft") > 0 and name.rect["x"] == pytest.approx(before, abs=1)
    assert "toy" in name.text
    parts = browser.execute_script(
        "return [...arguments[0].querySelectorAll('.part')].map(p => p.getClientRects().length)", name
    )
    assert parts == [1, 1, 1]


def check_the_first_screen_and_the_board_explain_themselves(sites, browser):
    browser.get((sites[0] / "index.html").as_uri())
    assert not find(browser, "#verdicts .scroll-hint")[0].is_displayed()
    visible = " ".join(e.text for e in find(browser, "h1, .subject") if e.rect["y"] < 700)
    assert "unsupervised machine translation" in visible and "3 seeds in each cell" in visible
    assert {"cell", "disjoint", "collapsed", "BLI"} <= set(texts(browser, "dfn"))
    warning = "are in the test 'news'"
    browser.get((sites[0] / CELL).as_uri())
    assert warning in find(browser, "header")[0].text
    browser.get((sites[1] / "index.html").as_uri())
    for words in (warning, "bench submit", "Lead over the next", "of the gap"):
        assert words in find(browser, "main")[0].text


def check_every_page_draws_fits_a_phone_and_links_only_to_what_exists(sites, browser):
    pages = [page for folder in sites for page in folder.rglob("*.html")]
    assert len(pages) == (1 + 4 + 3) + (1 + 4) + (1 + 2) + (1 + 2)
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    for page in pages:
        browser.get(page.as_uri())
        assert not find(browser, "img, b"), page
        # A BLEU signature or a system's name may be wider than the screen.
        browser.execute_script(
            "document.querySelectorAll('figcaption p').forEach(p => p.append('x'.repeat(70)))"
        )
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360, page
        ids = html.parse(page).xpath("//@id")
        assert len(ids) == len(set(ids))
        for link in map(urlparse, set(browser.execute_script("return [...document.links].map(a => a.href)"))):
            target = Path(unquote(link.path))
            assert link.scheme == "file" and target.is_file()
            assert not link.fragment or link.fragment in html.parse(target).xpath("//@id")

    browser.get((sites[0] / "index.html").as_uri())
    charts = {svg.get_attribute("aria-label"): svg for svg in find(browser, "svg")}
    assert charts.keys() == {"BLEU by stage", "BLI of every run", "BLI against final BLEU"}
    assert all(svg.size["width"] > 300 and svg.size["height"] > 70 for svg in charts.values())
    assert {"rough", "refined", "floor"} <= set(texts(browser, "svg text"))
    text_colours = set()
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        text_colours.add(find(browser, "svg text")[0].value_of_css_property("fill"))
    assert len(text_colours) == 2
    heat = etree.parse(sites[0] / "umtbench-files/gain-over-the-floor.svg")
    assert {f"toy ({MARKUP})", "Gain over the floor"} <= set(heat.getroot().itertext())
    assert "○ a lexicon collapsed" in "".join(heat.getroot().itertext())


def check_tables_sort_and_sentences_can_be_searched_ordered_and_marked(sites, browser):
    browser.get((sites[0] / "index.html").as_uri())
    [heading] = [th for th in find(browser, "#scores thead th") if th.text == "BLEU"]
    for descending in (True, False):
        heading.find_element(By.TAG_NAME, "button").click()
        values = [td.get_attribute("data-value") for td in find(browser, "#scores tbody td:nth-child(3)")]
        figures = list(map(float, values[:5]))
        assert figures == sorted(figures, reverse=descending) and len(set(figures)) == 3
        assert values[5:] == [None, None]

    find(browser, "#gain-over-the-floor td a")[0].click()
    assert browser.current_url.endswith(CELL)
    WebDriverWait(browser, 30).until(lambda _: find(browser, "#sentences li"))
    offered = {text.partition(" (BLEU")[0] for text in texts(browser, "#a option")}
    assert {
        "toy, seed 2, stage rough",
        "Ceiling: sup on parl, seed 1",
        "Floor: a copy of the source",
    } <= offered
    # The page computes chrF itself.
    reference, *outputs = texts(browser, "#sentences li:first-child .text")[1:]
    expected = [f"{sentence_chrf(output, [reference]).score:.1f}" for output in outputs]
    assert texts(browser, "#sentences li:first-child .output .score") == expected and len(expected) == 4
    Select(find(browser, "#beside")[0]).select_by_value("nothing")
    assert len(find(browser, "#sentences li")) == 25
    find(browser, "#more")[0].click()
    assert len(find(browser, "#sentences li")) == 44 and not find(browser, "#more")[0].is_displayed()
    assert texts(browser, "#sentences li:last-child .text")[:3] == [
        f"{w} {MARKUP}" for w in ("frba", "enba", "enba")
    ]
    # The second system translates only the first three words, and keeps the full stop.
    reference = texts(browser, "#sentences li:first-child .reference .text")[0].split()
    assert texts(browser, "#sentences li:first-child .output:last-child mark") == [*reference[:3], "."]

    for order, sign in (("a-ahead", -1), ("b-ahead", 1)):
        Select(find(browser, "#order")[0]).select_by_value(order)
        scores = list(map(float, texts(browser, ".output .score")))
        gaps = [round(sign * (a - b), 1) for a, b in zip(scores[::2], scores[1::2], strict=True)]
        assert gaps == pytest.approx(sorted(gaps), abs=0.11) and gaps[0] < gaps[-1]

    [search] = find(browser, "#search")
    for typed, word in (("привет", "Привет"), ("नमस्ते", "नमस्ते"), ("ලංකා", "ශ්‍රී"), ("<img", "img")):
        search.clear()
        search.send_keys(typed)
        assert texts(browser, "#count") == ["1 of 44 sentences"] and word in texts(browser, "#sentences mark")
        assert texts(browser, ".source mark.found")[0].lower() == typed
    assert not find(browser, "img")

    find(browser, ".eyebrow a")[0].click()
    browser.back()
    WebDriverWait(browser, 30).until(lambda _: texts(browser, "#count") == ["1 of 44 sentences"])
    assert find(browser, "#search")[0].get_property("value") == "<img"


def check_every_table_compiles_fits_and_keeps_its_text(sites, project):
    require("pdflatex", "lualatex")

    def compiles(program, tables):
        body = "\n".join(rf"\input{{{path}}}\par" for path in tables)
        project.write(
            "all.tex",
            rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}",
        )
        done = subprocess.run(
            [program, "-halt-on-error", "-interaction=nonstopmode", "all.tex"],
            capture_output=True,
            text=True,
            errors="replace",
        )
        assert done.returncode == 0, done.stdout[-2000:]
        assert r"Overfull \hbox" not in done.stdout

    tables = [path for folder in sites for path in folder.rglob("*.tex")]
    assert len(tables) > 25
    compiles("pdflatex", tables)
    scores = sites[0] / "umtbench-files/scores.tex"
    assert r"\$x\textasciicircum{}2\$ \_a\& \textbackslash{}end\{tabular\} 100\% \#1" in scores.read_text()
    assert "-{}-" in scores.read_text()
    project.run(f"label={' '.join(SCRIPTS)}", "seeds=1")
    assert project.bench("report").status == 0
    assert SCRIPTS[0] in scores.read_text()
    compiles("lualatex", [scores])
