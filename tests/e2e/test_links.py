"""The pages' links, anchors and paths resolve, and so do the pages that the sources name."""

import re

import pytest
from conftest import ROOT

PAGES = [
    page
    for pattern in ("*.md", "docs/*.md", "data/*.md", "tests/**/README.md")
    for page in sorted(ROOT.glob(pattern))
]
FOLDERS = "bench cli cmake data examples include inject python scripts src tests".split()


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(file, anchor):
    return file.exists() and (not anchor or anchor in anchors(file))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_and_paths_of_a_page_resolve(page):
    text = page.read_text()
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        assert resolves(page.parent / name if name else page, anchor), f"{name}#{anchor}"
    for path in re.findall(rf"`((?:{'|'.join(FOLDERS)})/[\w./*-]*)[` ]", text):
        assert any(ROOT.glob(path)), path


def test_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert not [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme]


def test_pages_that_the_sources_name_exist():
    files = [*ROOT.glob("*"), *(file for name in FOLDERS for file in (ROOT / name).rglob("*"))]
    named = {
        mention
        for file in files
        if file.is_file() and file.suffix != ".pyc"
        for mention in re.findall(
            r"\b((?:docs|data)/[\w.]+\.(?:md|json))(?:#([\w-]+))?", file.read_text("latin-1")
        )
    }
    assert named
    assert not [(name, anchor) for name, anchor in named if not resolves(ROOT / name, anchor)]


def test_files_that_the_packages_install_exist():
    """Most of these rules are OPTIONAL, so CMake would pass over a missing file."""
    rules = (ROOT / "cmake/package.cmake").read_text()
    names = re.findall(r"install\((?:FILES|DIRECTORY) ([\w./]+)", rules)
    assert "docs" in names
    assert not [name for name in names if not (ROOT / name).exists()]
