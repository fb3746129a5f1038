"""The manual's code runs, its links and paths resolve, and its generated parts are current."""

import re
import runpy
from pathlib import Path

import numpy as np
import pytest

import exactgbm as egb

ROOT = Path(__file__).parents[3]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return BLOCK.sub("", read(page))


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [target for target in targets if "://" not in target]


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


@each(page for page in PAGES if "```python" in read(page))
def test_the_python_blocks_run_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = read(page), {"__name__": "__main__"}
    blocks = [block for block in BLOCK.finditer(text) if block[1] == "python"]
    assert len(blocks) == text.count("```python")
    for block in blocks:
        # The padding gives a traceback the page's own line numbers.
        padding = "\n" * text.count("\n", 0, block.start(2))
        exec(compile(padding + block[2], str(page), "exec"), names)


@each(PAGES)
def test_the_links_resolve(page):
    broken = []
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_source_files_that_the_manual_names_exist():
    named = re.compile(r"`((?:\w+/)+\w+\.(?:h|cpp|py))`")
    paths = {path for page in PAGES for path in named.findall(prose(page))}
    folders = [ROOT, ROOT / "csrc"]
    assert paths
    assert [path for path in paths if not any((its / path).exists() for its in folders)] == []


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


@pytest.mark.parametrize("name", ["make_api.py", "make_parameters.py"])
def test_the_generated_pages_are_current(name):
    script = runpy.run_path(str(DOCS / name))
    assert read(script["PAGE"]) == script["page"](), f"run python docs/{name}"


def test_the_api_page_has_every_public_name():
    from exactgbm import sklearn

    page = read(DOCS / "api.md")
    names = {*egb.__all__, *sklearn.__all__} - {"callback"}
    assert [name for name in names if f"### {name}\n" not in page and f"`{name}`" not in page] == []


def test_the_pictured_bounds_hold_for_the_librarys_gains():
    picture = runpy.run_path(str(DOCS / "make_bound_picture.py"))
    gains, inner = picture["gains"], picture["sums"][1:-1]
    assert gains == pytest.approx(picture["gain"](1 + np.arange(len(inner)), inner), abs=1e-9)
    for (begin, end), bound in zip(picture["bins"], picture["bounds"], strict=True):
        assert gains[begin:end].max() <= bound + 1e-9
