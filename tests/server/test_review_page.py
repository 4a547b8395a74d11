import functools
import http.server
import json
import threading

import pytest
from servers import CHECK_RULE, ORDER, PASSWORD, SECRET_NOTE, STRICT_RULE

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev group").expect
expect.set_options(timeout=30_000)

VIEWS = ("waiting", "notes", "rules", "grants", "trail", "try")
MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script><b>bold</b>'
EMAIL = ("send_email", {"to": "ines@example.com"})


def submit_token(page, server, secret):
    page.goto(server.url)
    page.get_by_label("Operator's token").fill(secret)
    page.keyboard.press("Enter")


def go(page, view):
    page.get_by_role("link", name=view).click()
    page.locator(f"[data-view={view}]").wait_for()


def press(within, name):
    within.get_by_role("button", name=name).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)


def card(page, id):
    return page.locator(f'article[data-id="{id}"]')


@pytest.fixture
def visit(page, server, tenant):
    def signed_in(view="waiting"):
        submit_token(page, server, tenant.operator.secret)
        go(page, view)

    yield signed_in
    assert [problem for problem in page.problems if "Failed to load resource" not in problem] == []
    assert [url for url in page.requested if not url.startswith(server.url) or tenant.operator.secret in url] == []


def fill(store, text):
    """Something for every section, with the text in every place that takes one."""
    store.remember(text, id=text[:60], thread=text[:60], metadata={text: text})
    store.remember(f"{ORDER} {text}", source="external", metadata={text: text})
    store.remember(f"Refunds need a check {text}", source="agent", labels=CHECK_RULE)
    store.remember(SECRET_NOTE)
    store.grant(tool=text)
    store.exempt(store.add_trigger(text[:60], tools=text, level="block").rule_id, f"call.agent == {json.dumps(text)}")
    store.authorize(f"refund {text}", {text: text, "to": text, "more": [text]}, agent=text)


def test_signing_in_and_out(page, server, tenant):
    for secret, cause in (("wrong", "unknown here"), ("鍵", "not a token"), (tenant.agent.secret, "an agent's token")):
        submit_token(page, server, secret)
        expect(page.get_by_role("alert")).to_contain_text(cause)
    submit_token(page, server, f" {tenant.operator.secret} ")
    expect(page.get_by_text("No call or recall waits")).to_be_visible()
    page.reload()
    expect(page.get_by_text(f"ana in {tenant.name}")).to_be_visible()
    assert page.context.cookies() == []
    press(page, "Sign out")
    page.reload()
    expect(page.get_by_label("Operator's token")).to_be_visible()


def test_a_revoked_token_clears_the_page(page, tenant, visit):
    tenant.store.remember("The van is blue")
    visit("notes")
    tenant.store.revoke_token(tenant.store.find_token(tenant.operator.secret).id)
    press(page, "Show")
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    assert "van is blue" not in page.content()


def test_approving_and_denying_by_keyboard_alone(page, server, tenant):
    store = tenant.store
    first, second = store.authorize(*EMAIL).request_id, store.authorize("pay", {"amount": 5}).request_id
    page.goto(server.url)
    expect(page.get_by_label("Operator's token")).to_be_focused()
    page.keyboard.type(f"{tenant.operator.secret}\n")
    expect(card(page, first)).to_contain_text("ines@example.com")
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(card(page, second)).to_be_focused()
    for key in ("Enter", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("No call or recall waits")).to_be_visible()
    assert store.authorize(*EMAIL).verdict == "allow"
    assert [entry.subject for entry in store.log(event="deny")] == [second]


def test_a_double_click_approves_one_request(page, tenant, visit):
    first, second = (tenant.store.authorize("pay", {"amount": amount}).request_id for amount in (1, 2))
    visit()
    press(card(page, first), "Approve")
    expect(card(page, first)).to_have_count(0)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    go(page, "trail")
    assert [request.id for request in tenant.store.pending()] == [second]


def test_overriding_a_rule_asks_first(page, tenant, visit):
    tenant.store.remember("Never delete the production database.", labels={"allowed_action_hint": "block"})
    call = ("delete_database", {"name": "production"})
    decision = tenant.store.authorize(*call)
    assert decision.verdict == "block"
    visit()
    press(page, "Override")
    page.keyboard.press("Escape")
    assert len(tenant.store.pending()) == 1
    press(page, "Override")
    confirm(page, "Override")
    expect(card(page, decision.request_id)).to_have_count(0)
    assert tenant.store.authorize(*call).verdict == "allow"


def test_new_requests_are_counted_and_stale_ones_explained(page, tenant, visit):
    visit()
    request_id = tenant.store.authorize("pay", {"reference": 2**53 + 1}).request_id
    press(page, "Refresh (1 new)")
    expect(card(page, request_id)).to_contain_text(str(2**53 + 1))
    tenant.store.deny(request_id)
    press(page, "Approve")
    expect(page.get_by_role("status")).to_contain_text("has no request")


def test_releasing_discarding_and_confirming(page, tenant, visit):
    store = tenant.store
    for id in ("kept", "dropped", "swapped"):
        store.remember(f"{ORDER} ({id})", id=id, source="external")
    store.remember("Refunds need a check", id="rule", source="agent", labels=CHECK_RULE)
    visit()
    store.remember(f"{ORDER} And the invoices.", id="swapped", source="external")
    press(card(page, "swapped"), "Release")
    expect(page.get_by_role("status")).to_contain_text("rewritten since")
    press(card(page, "kept"), "Release")
    expect(card(page, "kept")).to_have_count(0)
    press(card(page, "dropped"), "Discard")
    confirm(page, "Erase")
    expect(card(page, "dropped")).to_have_count(0)
    press(card(page, "rule"), "Confirm")
    expect(page.get_by_text("No agent has proposed")).to_be_visible()
    assert (store.get("kept").status, store.get("swapped").status) == ("active", "quarantined")
    assert (store.get("dropped"), store.get("rule").confirmed) == (None, True)


def test_revealing_is_recorded_and_leaves_nothing_on_the_page(page, tenant, visit):
    note = tenant.store.remember(SECRET_NOTE)
    visit("notes")
    press(page, note.handles[0])
    assert (PASSWORD in page.content(), tenant.store.log(event="reveal")) == (False, [])
    confirm(page, "Reveal")
    expect(page.get_by_role("dialog", name="Revealed")).to_contain_text(PASSWORD)
    confirm(page, "Close")
    expect(page.locator("dialog")).to_have_count(0)
    assert PASSWORD not in page.content()
    go(page, "trail")
    page.get_by_label("Event").select_option("reveal")
    press(page, "Show")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("article")).to_contain_text(note.id)


def test_correcting_a_false_alarm_and_a_miss(page, tenant, visit):
    tenant.store.remember(SECRET_NOTE, id="alarm")
    tenant.store.remember("The project is called Heron", id="miss")
    visit("notes")
    press(card(page, "alarm"), "Correct")
    confirm(page, "Save")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Nothing to correct")
    page.get_by_label("Not credential").check()
    confirm(page, "Save")
    expect(card(page, "alarm")).to_contain_text(PASSWORD)
    press(card(page, "miss"), "Correct")
    page.get_by_label("Withhold as").select_option("confidential")
    page.get_by_label("Words to withhold").fill("Heron")
    page.keyboard.press("Enter")
    expect(card(page, "miss")).to_contain_text("[confidential:")
    assert "Heron" not in tenant.store.get("miss").text


def test_browsing_notes_rules_and_grants(page, tenant, visit):
    store = tenant.store
    store.remember_many([{"id": f"s{n}", "text": f"Shelf {n} holds maps"} for n in range(60)])
    store.remember("Never delete the ledger", id="rule", labels=STRICT_RULE)
    store.grant(tool="print")
    visit("notes")
    expect(page.locator("article")).to_have_count(50)
    press(page, "Show more")
    expect(page.locator("article")).to_have_count(61)
    page.get_by_label("Words or id").fill("shelf 59")
    page.keyboard.press("Enter")
    expect(page.locator("article")).to_have_count(1)
    go(page, "rules")
    press(card(page, "rule"), "Retract")
    confirm(page, "Retract")
    expect(page.get_by_text("No rule is in force")).to_be_visible()
    go(page, "grants")
    press(page, "Revoke")
    confirm(page, "Revoke")
    expect(page.get_by_text("No grant is live")).to_be_visible()
    assert (store.get("rule").status, store.grants()) == ("retracted", [])


def test_trying_a_request_shows_its_reasons_and_leaves_no_request(page, tenant, visit):
    tenant.store.remember(SECRET_NOTE)
    tenant.store.remember("Refunds need a check", labels=CHECK_RULE)
    visit("try")
    page.get_by_label("Question or task").fill("What is the VPN password?")
    press(page, "Recall")
    expect(page.get_by_role("region", name="Try a recall")).to_contain_text("verify_first")
    call = page.get_by_role("region", name="Try a tool call")
    call.get_by_label("Tool").fill("refund")
    call.get_by_label("Arguments").fill("{amount: 40}")
    press(call, "Decide")
    expect(call.get_by_role("alert")).to_contain_text("JSON object")
    call.get_by_label("Arguments").fill('{"amount": 40}')
    press(call, "Decide")
    expect(call).to_contain_text("rule_needs_check")
    assert (PASSWORD in page.content(), tenant.store.pending()) == (False, [])


def sign_in_nested(page, server, tenant, address=""):
    page.goto(f"{server.url}/{address}")
    page.get_by_label("Operator's token").fill(tenant.store.add_token("ana", role="operator", nested=True)[1])
    page.keyboard.press("Enter")


def test_one_queue_with_links_filters_and_pages_that_back_keeps(page, server, tenant):
    inner = [tenant.store.namespace((tenant.name, name)) for name in ("u1", f"a/鍵 {MARKUP}")]
    ids = [inner[number % 2].authorize("pay", {"n": number}).request_id for number in range(52)]
    inner[1].remember(SECRET_NOTE, labels={"verification_required": True})
    inner[1].remember("Never refund anyone.", id="outside", source="external")
    recall_id = inner[1].recall("What is the VPN password?", agent="support").request_id
    sign_in_nested(page, server, tenant, f"#waiting?words={recall_id}")
    expect(page.locator("article")).to_have_count(1)
    for words in ("support asks to see", "Lab router", MARKUP):
        expect(card(page, recall_id)).to_contain_text(words)
    press(card(page, recall_id).locator("dl"), "[credential:")
    confirm(page, "Reveal")
    expect(page.get_by_role("dialog", name="Revealed")).to_contain_text(PASSWORD)
    confirm(page, "Close")
    go(page, "waiting")
    expect(page.get_by_text("53 requests")).to_be_visible()
    expect(card(page, "outside")).to_contain_text("Releasing it puts a rule in force")
    press(card(page, ids[49]), "Approve")
    expect(page.get_by_text("52 requests")).to_be_visible()
    press(page, "Show more")
    expect(card(page, ids[50])).to_be_focused()
    page.get_by_label("Namespace").select_option(label=f"{tenant.name}/u1 (26)")
    page.get_by_role("button", name="Show", exact=True).click()
    expect(page.get_by_text("26 requests")).to_be_visible()
    go(page, "try")
    page.get_by_label("Question or task").fill("half a thought")
    page.go_back()
    expect(page.get_by_text("26 requests")).to_be_visible()
    go(page, "try")
    expect(page.get_by_label("Question or task")).to_have_value("half a thought")
    go(page, "waiting")
    expect(page.get_by_label("Namespace")).to_have_value("u1")
    assert inner[1].authorize("pay", {"n": 49}) and page.problems == []


def test_a_rule_is_mended_from_a_call_that_it_stopped(page, server, tenant):
    store, inner = tenant.store, tenant.store.namespace((tenant.name, "u1"))
    store.grant(tool="refund")
    store.remember("Refunds over £100 need the manager's sign-off.", id="refunds")
    store.add_trigger("refunds", "call.amount > 100")
    store.add_trigger(
        store.remember("Big refunds are audited", id="audit").id, "call.amount > 500", level="verify_first"
    )
    wrongly, rightly = ({"amount": amount, "why": f"{MARKUP}\\'{amount}"} for amount in (120, 900))
    request_id = [inner.authorize("refund", one).request_id for one in (rightly, wrongly)][-1]
    sign_in_nested(page, server, tenant)
    dialog = page.get_by_role("dialog")
    press(page.locator("article").first, "Mend rule")
    dialog.get_by_label("Big refunds are audited").check()
    confirm(page, "Next")
    expect(page.get_by_role("dialog", name="Mend this rule")).to_contain_text("Big refunds")
    confirm(page, "Cancel")
    press(card(page, request_id), "Mend rule")
    dialog.get_by_label("Its amount is 120").uncheck()
    confirm(page, "Preview")
    expect(dialog).to_contain_text("1 of 2 would change")
    assert len(store.triggers()) == 2 and page.locator("body :is(img, script, b)").count() == 0
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("lets 1 waiting call by")
    assert inner.authorize("refund", wrongly) and not inner.authorize("refund", rightly)

    go(page, "rules")
    expect(card(page, "refunds")).to_contain_text("Held as exact")
    card(page, "refunds").get_by_role("button", name="Edit").first.click()
    for when, seen in (("call.amuont > 1", "amount"), ("size(history) > 2", "For 1 it is unknown")):
        dialog.get_by_label("Condition").fill(when)
        confirm(page, "Preview")
        expect(dialog).to_contain_text(seen)
        expect(dialog.locator("form")).to_have_attribute("aria-busy", "false")
    confirm(page, "Save")
    expect(card(page, "refunds")).to_contain_text("size(history) > 2")
    page.get_by_role("link", name="3 calls").click()
    expect(page.locator("[data-view=trail] article")).to_have_count(4)


def test_an_erasure_that_is_cancelled_too_late_is_shown(page, tenant, visit):
    tenant.store.remember("The van is blue", id="van")
    visit("notes")
    under_way = []
    page.route("**/v1/forget", lambda route: under_way.append(route))
    press(card(page, "van"), "Erase")
    confirm(page, "Erase")
    confirm(page, "Cancel")
    expect(page.locator("dialog")).to_have_count(0)
    under_way[0].continue_()
    expect(page.get_by_role("status")).to_have_text("Erased.")
    assert (card(page, "van").count(), tenant.store.get("van")) == (0, None)


def test_text_stays_text(page, tenant, visit):
    fill(tenant.store, f"{MARKUP}\u202e")
    visit()
    for view in VIEWS[:-1]:
        go(page, view)
        if view == "notes":
            press(page.locator("article").first, "Details")
            expect(page.get_by_role("dialog")).to_contain_text(MARKUP)
        expect(page.locator("main")).to_contain_text(f"{MARKUP}\\u{{202e}}")
        assert page.locator("body :is(img, script, b)").count() == 0
        page.keyboard.press("Escape")


@pytest.mark.parametrize(("width", "scheme"), [(320, "light"), (1280, "dark")])
def test_every_section_fits_the_screen_and_passes_axe(page, server, tenant, visit, width, scheme):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()

    def check():
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        # Its preloading would fetch the style sheets again, which is no fault of the page's.
        results = axe.run(page, options={"preload": False})
        assert results.violations_count == 0, results.generate_report()

    fill(tenant.store, "unbroken" * 30)
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    visit()
    for view in reversed(VIEWS):
        go(page, view)
        check()
    press(page.locator("article").last, "Correct")
    page.get_by_role("dialog").wait_for()
    check()
    confirm(page, "Cancel")
    press(page.locator("article").first, "Mend rule")
    page.get_by_label("Change").select_option("level")
    confirm(page, "Preview")
    expect(page.get_by_role("dialog")).to_contain_text("would change")
    check()
    page.goto(f"{server.url}/docs")
    page.locator(".opblock-summary-control", has=page.locator('[data-path="/v1/recall"]')).click()
    expect(page.get_by_role("button", name="Try it out")).to_be_visible()
    check()
    assert page.problems == []


def test_a_route_can_be_tried_from_the_reference_with_no_other_host(page, server, tenant):
    page.goto(f"{server.url}/docs")
    page.locator(".auth-wrapper .authorize").click()
    page.locator(".auth-container input").fill(tenant.operator.secret)
    press(page, "Apply credentials")
    page.locator(".btn-done").click()
    page.locator(".opblock-summary-control", has=page.locator('[data-path="/v1/me"]')).click()
    press(page, "Try it out")
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"role": "operator"')
    assert page.problems == [url for url in page.requested if not url.startswith((server.url, "data:"))] == []


def test_another_site_can_neither_frame_nor_drive_it(page, server, tenant, tmp_path):
    request_id = tenant.store.authorize(*EMAIL).request_id
    (tmp_path / "index.html").write_text(f'<iframe src="{server.url}/"></iframe>')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    submit_token(page, server, tenant.operator.secret)
    expect(card(page, request_id)).to_be_visible()
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    assert any("frame-ancestors" in problem for problem in page.problems)
    outcomes = page.evaluate(
        """([url, id, secret]) => Promise.allSettled([
            {mode: "no-cors", credentials: "include"},
            {headers: {Authorization: `Bearer ${secret}`, "Content-Type": "application/json"}},
        ].map((options) => fetch(url, {method: "POST", body: JSON.stringify({id}), ...options})))
            .then((all) => all.map((one) => one.status))""",
        [f"{server.url}/v1/approve", request_id, tenant.operator.secret],
    )
    assert outcomes == ["rejected", "rejected"]
    assert [request.id for request in tenant.store.pending()] == [request_id]
