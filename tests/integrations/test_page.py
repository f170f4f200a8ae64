import math

import pytest
from browsing import browser, opened  # noqa: F401
from serving import serving

from picrf._model.explain import explain

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

# Each highlight's place, from the code points that the page really shows before it.
HIGHLIGHTS = """marks => marks.map(mark => {
    const before = new Range();
    before.setStart(mark.parentNode, 0);
    before.setEndBefore(mark);
    return [[...before.toString()].length, mark.textContent, mark.dataset.label.split(' ')[0]];
})"""


@pytest.fixture
def page(browser, service):  # noqa: F811
    page, events = opened(browser, f"{service}/")
    yield page
    page.close()
    # No dialog, no error, and no request to any other place.
    assert set(events) <= {f"{service}/{path}" for path in ("model", "tag", "_explain")}


def paste(page, text):
    page.fill("#note", text)
    expect(page.locator("#tagged")).to_have_js_property("textContent", text)


def highlights(page):
    return page.eval_on_selector_all("mark", HIGHLIGHTS)


def places(entities):
    return [[entity.start, entity.text, entity.label] for entity in entities]


def test_highlights_sit_right_after_emoji_and_hangul(page, model, texts):
    for text in (texts[3], texts[5], "𠮷 😷 복통으로 🤒🤒 내원함. 퇴원약: aspirin 😀"):
        paste(page, text)
        assert highlights(page) == places(model.tag(text)) != []


def test_markup_in_a_note_stays_text(page, model):
    text = '<img src=x onerror="alert(1)"> 복통<b>과 구토</b>로 내원함 &amp; '
    text += "</p><script>alert(2)</script>"
    paste(page, text)
    assert highlights(page) == places(model.tag(text)) != []
    for mark in page.locator("mark").all():
        mark.click()
        expect(page.locator(".quote")).to_have_text(mark.text_content())
    assert page.locator("main :is(img, script), #tagged :not(mark), aside b").count() == 0


def test_the_slider_hides_what_the_threshold_would_drop(page, model):
    text = "Presented with odd tingling and nausea. Knee scan showed a cyst."  # Some words are new.
    paste(page, text)
    entities = model.tag(text)
    least = math.ceil(100 * min(entity.confidence for entity in entities)) / 100
    page.fill("#threshold", f"{least:g}")
    kept = model.tag(text, threshold=least)
    assert 0 < len(kept) < len(entities)
    assert highlights(page) == places(kept)
    expect(page.locator("#count")).to_have_text(f"{len(kept)} of {len(entities)}")
    assert page.text_content("#tagged") == text


def test_a_click_or_a_key_explains_that_entity(page, model, texts):
    paste(page, texts[0])
    reasons = explain(model, texts[0])
    index, why = next((n, why) for n, why in enumerate(reasons) if why.precursor_score)
    page.locator("mark").nth(index).click()
    expect(page.locator(".quote")).to_have_text(why.entity.text)
    rows = [(f"after {why.precursor}", why.precursor_score), *why.features[:10]]
    assert page.locator(".row").all_text_contents()[:11] == [
        name + f"{pull:+.2f}".replace("-", "−") for name, pull in rows
    ]
    page.locator("mark").last.press("Enter")
    expect(page.locator(".quote")).to_have_text(reasons[-1].entity.text)
    paste(page, texts[1])
    expect(page.locator("#explanation")).to_be_empty()


def test_the_page_asks_for_the_token_and_says_when_the_service_is_gone(browser, model_path):  # noqa: F811
    pytest.importorskip("fastapi")
    with serving(model_path, PICRF_TOKEN="open-sesame") as url:
        page, _ = opened(browser, f"{url}/")
        page.fill("#note", "복통으로 내원함.")
        page.fill("#token", "wrong")
        page.press("#token", "Enter")
        expect(page.get_by_role("alert")).to_have_text("That token is wrong.")
        page.fill("#token", "open-sesame")
        page.press("#token", "Enter")
        expect(page.locator("mark")).to_have_text("복통")
        expect(page.locator("#unlock")).to_be_hidden()
    page.route("**/tag", lambda route: route.abort())
    page.fill("#note", "기침")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("mark")).to_have_count(0)
    page.close()
