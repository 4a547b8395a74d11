import htpy as h

from heedful.core.pages import document, table

HOSTILE = "</td></script><img src=x onerror=alert(1)>\"'&amp;"


def test_text_stays_text_in_a_browser(page):
    rows = [h.tr[h.td(title=HOSTILE)[HOSTILE]]]
    page.set_content(document(HOSTILE, table(["note"], rows), script="document.body.dataset.ran = 'yes'"))
    assert page.title() == page.inner_text("td") == page.get_attribute("td", "title") == HOSTILE
    assert page.get_attribute("body", "data-ran") == "yes"
    assert page.problems == page.requested == []


def test_characters_that_hide_or_reorder_text_are_spelled_out():
    assert r"<p>a\u202eb\x1b\ud80010</p>" in document("", h.p["a\u202eb\x1b\ud800", None, [1, 0]])
