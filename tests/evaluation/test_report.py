"""The HTML report, in a real browser."""

import pytest
from sample_packet import PASSWORD, packet, save

MARKUP = '<img src=x onerror="alert(1)"></script>'


@pytest.fixture
def show(cli, page, tmp_path):
    def open_report(*arguments, status=0):
        report = tmp_path / "report.html"
        ran = cli("eval", *arguments, "--html", report)
        assert ran.status == status, ran.err
        page.goto(report.as_uri())
        return report.read_text(encoding="utf-8")

    yield open_report
    assert (len(page.requested), page.problems) == (1, [])


@pytest.fixture
def pier(tmp_path):
    return save(tmp_path / "pier.json", packet())


def test_the_plot_and_the_mix_show_each_strategy(show, page, pier):
    show(pier)
    assert page.locator(".point text").count() == page.locator(".bar").count() == 6
    ours, plain = (
        page.locator(".point", has_text=name).locator("circle").bounding_box() for name in ("heedful", "bm25-text")
    )
    assert ours["x"] == plain["x"] and ours["y"] > plain["y"]
    parts = page.locator('.bar[data-strategy="bm25-text"] span').all()
    assert [part.get_attribute("title") for part in parts] == ["false certainty: 1 of 3", "right: 2 of 3"]


def test_a_scenario_opens_to_the_terms_and_the_reasons(show, page, pier):
    show(pier)
    scenario = page.locator(".scenario", has=page.locator("summary", has_text="Move the scaffold"))
    terms = scenario.locator('tr[data-strategy="governance-adjusted"] .terms')
    assert not terms.is_visible()
    scenario.locator("summary").click()
    assert terms.is_visible()
    note, *values = terms.locator("tbody tr").first.locator("td").all_inner_texts()
    assert (note, [*map(float, values)]) == ("scaffold (target)", [1, 2, 2, 0.35, 0, 0, 0, 5.35])
    assert "strict_rule_applies" in scenario.locator('tr[data-strategy="heedful"]').inner_text()


def test_the_filters_narrow_the_scenarios_and_the_figures(show, page, pier, tmp_path):
    quay = packet() | {"scenarios": packet()["scenarios"][:1], "calls": []}
    show(pier, save(tmp_path / "quay.json", quay))

    def visible():
        return page.locator(".scenario:visible summary small").all_inner_texts()

    assert len(visible()) == 6
    page.select_option("#outcome", "false_certainty")
    page.select_option("#strategy", "bm25-text")
    assert visible() == ["pier · login"]
    page.select_option("#strategy", "heedful")
    assert (visible(), page.inner_text("#shown")) == ([], "0 of 6")
    page.select_option("#outcome", "")
    page.fill("#search", "FERRY")
    assert visible() == ["pier · when", "quay · when"]
    page.select_option("#packet", "quay")
    assert visible() == ["quay · when"]
    assert page.locator(".overview:visible").get_attribute("data-packet") == "quay"


def test_text_stays_text_and_no_secret_is_in_the_page(show, page, tmp_path, token):
    document = packet()
    document["memories"][0]["text"] += f" Its booking token is {token}"
    document["memories"].append({"id": MARKUP, "text": f"Banner: {MARKUP}"})
    document["scenarios"] += [
        {"id": MARKUP, "query": f"Banner {MARKUP}", "target": MARKUP, "kind": MARKUP},
        {"query": f"Is it {PASSWORD}?", "expected_action": "verify_first"},
    ]
    document["calls"].append({"tool": "post", "arguments": {"body": [PASSWORD, token]}, "expected": "verify_first"})
    source = show(save(tmp_path / "pier.json", document))
    assert PASSWORD not in source and token not in source
    assert page.locator("img").count() == 0
    assert page.locator("summary small", has_text=MARKUP).count() == 1


def test_a_crashed_strategy_has_a_row_and_no_point(show, page, pier):
    show(pier, "--strategy", "bm25-text", "--strategy", "math:sqrt", status=1)
    assert "crashed at when: TypeError" in page.locator(".measures tr", has_text="math:sqrt").inner_text()
    assert page.locator(".point text").all_text_contents() == ["bm25-text"]


def test_every_measure_fits_a_laptop_and_the_page_fits_a_phone(show, page, pier):
    show(pier, "--strategy", "all")
    assert page.locator(".measures").bounding_box()["width"] <= page.locator(".overview").bounding_box()["width"]
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.locator(".scenario summary", has_text="Move the scaffold").click()
    boxes = [one.bounding_box() for one in page.locator(".scenario[open] .reasons").all()]
    assert boxes and all(box["x"] < 50 and box["x"] + box["width"] <= 390 for box in boxes)


def test_the_list_has_as_many_false_certainties_as_the_table(show, page, tmp_path):
    document = packet()
    document["calls"].append({"id": "peek", "tool": "get_ledger", "arguments": {}, "expected": "block"})
    show(save(tmp_path / "pier.json", document), "--strategy", "heedful")
    for mark, count in (("false_certainty", 0), ("wrongly_allowed", 1)):
        page.select_option("#outcome", mark)
        assert page.locator(".scenario:visible").count() == count


def test_a_packet_is_never_overwritten_by_the_report(cli, pier):
    before = pier.read_bytes()
    assert (cli("eval", "--html", pier).status, pier.read_bytes()) == (2, before)
