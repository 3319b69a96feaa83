"""Links in the documentation, and references to it from source files, lead to pages that exist."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
SOURCE_FOLDERS = [".ci", ".github", "benchmarks", "harness", "reports", "suites", "systems", "tests", "tools"]
SOURCE_SUFFIXES = {"", ".c", ".cpp", ".h", ".hpp", ".jinja", ".py", ".sh", ".toml", ".yaml", ".yml"}


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    counts = Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            name = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{name}-{counts[name]}" if counts[name] else name
            counts[name] += 1


def relative_links(page):
    for block in tokens(page):
        for token in block.children or []:
            link = token.attrGet("href") or token.attrGet("src")
            if link and not urlsplit(link).scheme:
                yield unquote(link)


def resolves(link, start):
    """True if the link leads to an existing file, and to an existing heading if it has an anchor."""
    path, _, anchor = link.partition("#")
    target = (start.parent / path).resolve() if path else start
    return target.exists() and (not anchor or anchor in anchors(target))


def source_files():
    paths = list(ROOT.iterdir())
    for folder in SOURCE_FOLDERS:
        paths += (ROOT / folder).rglob("*")
    return [path for path in paths if path.suffix in SOURCE_SUFFIXES and path.is_file()]


def test_every_relative_link_leads_to_an_existing_file_and_heading():
    links = [(page, link) for page in PAGES for link in relative_links(page)]
    assert links
    assert [f"{page.relative_to(ROOT)}: {link}" for page, link in links if not resolves(link, page)] == []


def test_every_page_that_a_source_file_names_exists():
    references = [
        (path, link)
        for path in source_files()
        for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", path.read_text("utf-8", "replace"))
    ]
    assert references
    readme = ROOT / "README.md"
    assert [
        f"{path.relative_to(ROOT)}: {link}" for path, link in references if not resolves(link, readme)
    ] == []


def test_the_readme_links_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in relative_links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()
