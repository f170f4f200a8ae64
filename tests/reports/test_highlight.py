import io

import pytest
from browsing import browser, opened  # noqa: F401

from picrf import Document, Entity
from picrf._reports.highlight import write_html

HOSTILE = """"'><script>alert(1)</script><img src="missing.png">"""


@pytest.fixture
def show(browser, tmp_path):  # noqa: F811
    def page_of(*documents):
        path = tmp_path / "notes.html"
        with path.open("wb") as file:
            write_html(documents, file)
        return opened(browser, path.as_uri())

    return page_of


def test_entities_are_drawn_with_their_confidence_and_attributes(show):
    negated = Entity(0, 2, "symptom", confidence=0.873, attributes={"POLARITY": "NEG"})
    page, events = show(Document("a", "복통 없음\n  CT 시행", [negated, Entity(8, 10, "test")]))

    marks = page.locator("mark")
    assert marks.all_inner_texts() == ["복통", "CT"]
    assert marks.first.get_attribute("title") == "symptom, POLARITY: NEG, confidence 0.87"
    assert page.locator(".note").inner_text() == "복통 없음\n  CT 시행"
    colours = marks.evaluate_all("all => all.map(m => getComputedStyle(m).backgroundColor)")
    assert len({*colours, "rgba(0, 0, 0, 0)"}) == 3
    assert page.locator("header").bounding_box()["y"] < marks.first.bounding_box()["y"]
    assert events == []


def test_nested_and_crossing_entities_are_all_shown(show):
    entities = [Entity(0, 15, "A"), Entity(5, 10, "B"), Entity(11, 21, "C")]
    page, _ = show(Document("a", "left chest pain today", entities))

    shown = page.locator("mark").evaluate_all("all => all.map(m => [m.innerText, m.title])")
    assert shown == [
        ["left ", "A"],
        ["chest", "B\nA"],
        [" ", "A"],
        ["pain", "C\nA"],
        [" today", "C"],
    ]
    assert page.locator(".label").evaluate_all("all => all.map(l => l.dataset.label)") == [*"BAC"]


def test_markup_in_any_field_stays_text(show):
    entity = Entity(0, 12, HOSTILE, attributes={HOSTILE: HOSTILE})
    page, events = show(Document(HOSTILE, HOSTILE, [entity], {HOSTILE: HOSTILE}))

    assert page.locator(".note").inner_text() == HOSTILE
    assert page.locator("h2").inner_text().count(HOSTILE) == 3
    assert page.locator(".key").inner_text().startswith(HOSTILE)
    assert page.locator("script, img").count() == 0
    assert events == []


def test_the_page_is_written_while_notes_still_arrive():
    file, sizes = io.BytesIO(), []

    def notes():
        for number in range(300):
            sizes.append(file.tell())
            yield Document(number, "fever \ud800", [Entity(0, 5, "symptom")])

    write_html(notes(), file)
    assert sizes[-1] > 0.9 * file.tell()
