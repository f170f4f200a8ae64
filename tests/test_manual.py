"""The manual's examples run, and its links lead somewhere."""

import re
import shutil

import pytest
from manual import ROOT, follow
from running import run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FROM_NOTHING = ["README.md", "docs/tutorial.md", "docs/review.md", "docs/quickstart.ko.md"]
LATER = (
    "training templates qualifiers details formats tagging evaluation explanations "
    "privacy reference service sklearn spacy limits architecture"
)


@pytest.fixture(scope="module")
def tutorial_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    run("demo", "--write-notes", folder / "notes")
    run("train", folder / "notes/train", "-o", folder / "ner.picrf", "--attributes", "POLARITY")
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", FROM_NOTHING)
def test_a_first_page_runs_with_only_the_clones_notes(page, tmp_path):
    shutil.copytree(ROOT / "docs/research-table", tmp_path / "docs/research-table")
    assert follow(page, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("page", [f"docs/{name}.md" for name in LATER.split()])
def test_a_later_page_runs_on_the_tutorials_files(page, tutorial_folder, tmp_path):
    assert follow(page, shutil.copytree(tutorial_folder, tmp_path / "folder"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w.-]+\.md)", PAGES[0].read_text("utf-8")))
    assert listed == {page.name for page in PAGES[1:]}
