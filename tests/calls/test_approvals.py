import asyncio
import json
import threading

import pytest

import heedful
from heedful.calls import approvals, authorize

CALL = ("send_email", {"to": "ana@acme.example", "body": "Hello"})


def files(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*")).lower()


def test_an_approval_survives_a_restart_and_fits_exactly_one_call(url):
    with heedful.open(url) as store:
        request_id = store.authorize(*CALL, agent="support").request_id
        assert store.authorize(*CALL, agent="support").request_id == request_id
    with heedful.open(url) as store:
        (request,) = store.pending()
        assert (request.id, request.tool, request.arguments, request.agent) == (request_id, *CALL, "support")
        assert store.approve(request_id).status == "approved"
    with heedful.open(url) as store:
        assert not store.authorize(CALL[0], CALL[1] | {"body": "Hello!"}, agent="support")
        assert not store.authorize(*CALL, agent="sales")
        assert not store.authorize(*CALL, agent="support", operation={"amount": 5})
        assert not store.namespace(("default", "kid")).authorize(*CALL, agent="support")
        assert store.authorize(*CALL, agent="support", dry_run=True)
        assert store.authorize(CALL[0], dict(reversed(CALL[1].items())), agent="support")
        assert not store.authorize(*CALL, agent="support")
        with pytest.raises(heedful.NotFoundError):
            store.approve(request_id)


def test_denial_and_expiry(store, clock):
    request_id = store.authorize(*CALL).request_id
    with pytest.raises(heedful.NotFoundError):
        store.namespace("other").approve(request_id)
    assert store.deny(request_id).status == "denied" and store.pending() == []
    store.approve(store.authorize(*CALL).request_id)
    clock.advance(minutes=61)
    assert not store.authorize(*CALL)
    clock.advance(days=7)
    assert store.pending() == []


def test_an_approval_never_lifts_a_block_grant_or_a_strict_rule(store):
    store.approve(store.authorize(*CALL).request_id)
    blocking = store.grant(recipient="ana@*", decision="block")
    assert (store.authorize(*CALL).verdict, store.authorize(*CALL).request_id) == ("block", None)
    store.revoke(blocking.id)
    store.approve(store.authorize(*CALL).request_id)
    labels = {"allowed_action_hint": "block", "governs": {"any_terms": ["email"], "strict": True}}
    store.remember("We do not write to anyone.", labels=labels)
    assert (store.authorize(*CALL).verdict, store.authorize(*CALL).request_id) == ("block", None)
    assert not store.gate().admit(*CALL, approved=True).proceed


def test_an_operator_can_override_a_rule_that_was_matched_by_meaning(store):
    store.remember("Never force-push to main.", labels={"allowed_action_hint": "block"})
    call = ("bash", {"command": "git push --force origin main"})
    assert not store.gate().admit(*call, approved=True).proceed
    blocked = store.authorize(*call)
    assert blocked.verdict == "block" and "Never force-push" in store.approve(blocked.request_id).reasons[0].message
    assert store.authorize(*call) and store.authorize(*call).verdict == "block"


def test_a_call_that_has_run_leaves_no_request_to_approve_again(store):
    store.authorize(*CALL)
    store.grant(tool="send_email", uses=1)
    assert store.authorize(*CALL) and store.pending() == []


def test_an_approval_releases_a_span_to_one_recall(store, token):
    note = store.remember(f"The deploy token is {token}", labels={"verification_required": True})
    query = "What is the deploy token?"
    asked = store.recall(query)
    assert store.recall(query).request_id == asked.request_id
    assert store.approve(asked.request_id).arguments["handles"] == list(note.handles)
    assert token not in store.recall("Tell me the deploy token").context
    assert token not in store.recall(query, as_of="2040-01-01").context
    shown = store.recall(query)
    assert (shown.action, shown.request_id, shown.reasons[0].code) == ("answer", None, "released")
    assert token in shown.context and token not in store.recall(query).context
    assert token not in repr(store.log())


def test_an_approval_does_not_fit_a_note_that_has_changed(store, token):
    labels = {"verification_required": True}
    store.remember(f"The deploy token is {token}", id="n", labels=labels)
    store.approve(store.recall("deploy token").request_id)
    store.remember(f"The deploy token is {token[:-1]}x", id="n", labels=labels)
    assert token[:-1] not in store.recall("deploy token").context


def test_requests_do_not_pile_up(store, token, monkeypatch):
    monkeypatch.setattr(approvals, "MOST_PENDING", {"call": 3, "recall": 2})
    store.remember(f"The deploy token is {token}", labels={"verification_required": True})
    store.approve(store.authorize("pay", {"n": -1}).request_id)
    for number in range(5):
        store.authorize("pay", {"n": number})
    for number in range(5):
        store.recall(f"What is the deploy token? ({number})")
    assert [request.arguments.get("n") for request in store.pending()] == [2, 3, 4, None, None]
    assert store.authorize("pay", {"n": -1})


def test_a_request_keeps_no_secret_whether_stored_or_not(path, token):
    with heedful.open(path) as store:
        store.authorize("post", {"url": f"https://x.example/{token}", "db_password": "Xk29vLq8mZ", "to": "a@x.example"})
        (request,) = store.pending()
        assert (request.arguments["to"], request.arguments["db_password"]) == ("a@x.example", "[credential]")
        assert token.lower().encode() not in files(path) and b"xk29vlq8mz" not in files(path)


def test_an_approver_sees_where_the_money_goes(store):
    iban = "GB82 WEST 1234 5698 7654 32"
    store.authorize("pay", {"iban": iban, "card": "4111 1111 1111 1111"})
    assert store.pending()[0].arguments == {"iban": iban, "card": "[financial ending 1111]"}


def test_forget_leaves_no_trace_in_requests_or_the_trail(path, token):
    with heedful.open(path) as store:
        child = store.namespace(("default", "child"))
        child.authorize("paint_hull", {"name": "Quillwort"})
        boat = store.remember(f"The boat Quillwort has the token {token}", labels={"verification_required": True})
        labels = {"allowed_action_hint": "verify_first", "governs": {"any_terms": ["launch"], "strict": True}}
        rule = store.remember("Ask Zephyrine first.", labels=labels)
        store.approve(store.authorize("send_email", {"to": "quillwort@x.example"}).request_id)
        store.authorize("launch")
        store.recall("What is Quillwort's token?")
        unrelated = store.authorize("water_plants", {"room": "kitchen"}).request_id
        store.forget([boat.id, rule.id])
        assert [request.id for request in store.pending() + child.pending()] == [unrelated]
        assert not [word for word in ("quillwort", "zephyrine", token.lower()) if word.encode() in files(path)]


def test_the_trail_records_each_step_with_its_reasons(store, token):
    note = store.remember(f"The deploy token is {token}")
    store.reveal(note.handles[0])
    call = ("deploy", {"key": note.handles[0]})
    store.approve(store.authorize(*call, agent="ci").request_id)
    store.authorize(*call, agent="ci")
    store.revoke(store.grant(tool="x").id)
    entries = store.log()[::-1]
    assert [entry.event for entry in entries] == [
        *("written", "reveal", "authorize", "approve", "authorize", "grant", "revoke")
    ]
    assert entries[2].detail["reasons"][0]["code"] == "handle_in_arguments"
    assert (entries[4].actor, entries[4].outcome, entries[4].detail["released"]) == ("ci", "allow", [note.handles[0]])
    assert token not in json.dumps([entry.to_dict() for entry in entries])
    assert store.log(event="authorize", outcome="allow") == [entries[4]]
    assert store.log(limit=2, before=entries[2].id) == [entries[1], entries[0]]
    assert store.namespace("other").log() == []


def test_the_trail_is_kept_for_its_days(url, clock):
    with heedful.open(url, clock=clock, trail_days=30) as store, heedful.open(url, clock=clock) as keeper:
        store.authorize("get_old")
        clock.advance(days=31)
        assert store.log() == [] and len(keeper.log()) == 1
        store.authorize("get_new")
        assert [entry.subject for entry in keeper.log()] == ["get_new"]


def test_the_commands(cli, token):
    given = cli("grant", "--tool", "refund", "--max-total", "100", "--period", "24h", "--json").json
    assert (given["max_total"], given["period"]) == (100, 86_400)
    assert cli("authorize", "refund", '{"amount": 60}', "--json").json["verdict"] == "allow"
    assert cli("authorize", "refund", '{"amount": 60}', "--check").status == 1
    (request,) = cli("approve", "--json").json
    assert '"amount": 60' in cli("approve", request["id"], "--show").out
    assert "Approved" in cli("approve", request["id"]).out
    assert cli("authorize", "refund", '{"amount": 60}', "--check").status == 0
    assert "used=1" in cli("grants").out
    cli("revoke", given["id"])
    assert cli("grants", "--json").json == []
    hostile = cli("authorize", "pay\x1b[2J\nallow", "--json").json["request_id"]
    assert cli("approve").out.count("\n") == 1 and "\x1b" not in cli("log").out
    assert "Denied" in cli("approve", hostile, "--deny").out
    assert [entry["event"] for entry in cli("log", "--limit", "2", "--json").json] == ["deny", "authorize"]
    for wrong in (["grant"], ["approve", "nothing"], ["approve", "--deny"], ["authorize", "pay", f"{{{token}"]):
        refused = cli(*wrong)
        assert refused.status == 2 and token not in refused.err


def test_forget_drops_only_the_requests_that_would_keep_the_note_and_says_so(store, token):
    child = store.namespace(("default", "child"))
    early = store.authorize("deploy", {"note": "the usual", "ref": "quillwort"}).request_id
    note = store.remember("The Leeds depot sends its invoice on Wednesday, under the name quillwort", id="depot")
    (handle,) = store.relabel(note.id, mark="credential", span="quillwort").handles
    kept = [
        one.authorize("send_email", {"body": body}).request_id
        for one, body in ((store, "Is the invoice ready for Wednesday?"), (child, "Lunch at the depot in Leeds"))
    ]
    holding = store.authorize("deploy", {"key": handle}).request_id
    quoting = child.authorize("send_email", {"body": "FYI the depot sends its invoice soon"}).request_id
    store.forget(note.id)
    assert [request.id for request in store.pending() + child.pending()] == kept
    dropped = [{e.subject: e.detail["because"] for e in one.log(event="withdraw")} for one in (store, child)]
    assert dropped == [{early: "holds_secret", holding: "cites"}, {quoting: "quotes"}]
    store.forget(everything=True)
    assert [request.id for request in child.pending()] == kept[1:]


def test_a_request_keeps_no_password_of_a_command_line(path):
    with heedful.open(path) as store:
        store.authorize("bash", {"command": "sshpass -p quietharbour ssh deploy@build.example 'rm -r /srv/old'"})
        (request,) = store.pending()
        assert "sshpass -p [credential] ssh" in request.arguments["command"] and "quietharbour" not in str(request)
        assert b"quietharbour" not in files(path)


def add_rule(store, level, tools="send_email", id=None):
    rule = store.remember(f"House rule: {level} for {tools}", id=id, source="operator")
    store.add_trigger(rule.id, tools=tools, level=level)
    return rule.id


def codes(stopped):
    return [reason.code for reason in stopped.reasons]


@pytest.mark.parametrize("level", ["block", "verify_first"])
@pytest.mark.parametrize("is_approved_first", [True, False])
def test_an_approval_is_void_when_a_reason_applies_that_its_card_lacked(store, level, is_approved_first):
    first = store.authorize(*CALL).request_id
    steps = [lambda: store.approve(first), lambda: add_rule(store, level)]
    for step in steps if is_approved_first else steps[::-1]:
        step()
    assert not store.authorize(*CALL, dry_run=True)
    again = store.authorize(*CALL)
    assert again.verdict == level and "approval_void" in codes(again) and again.request_id != first
    assert "House rule" in str(store.approve(again.request_id).reasons)
    assert store.authorize(*CALL) and not store.authorize(*CALL)


def test_a_card_on_a_screen_cannot_approve_reasons_that_came_later(store):
    on_screen = store.authorize(*CALL).request_id
    add_rule(store, "block")
    store.authorize(*CALL)
    with pytest.raises(heedful.NotFoundError, match="new reason"):
        store.approve(on_screen)


def test_a_reworded_rule_is_a_new_reason_and_a_repeated_one_is_not(store, clock):
    rule = store.get(add_rule(store, "verify_first"))
    store.approve(store.authorize(*CALL).request_id)
    for text, is_allowed in ((rule.text, True), ("Email only those who have opted in.", False)):
        clock.advance(minutes=1)
        store.remember(text, id=rule.id, source="operator")
        assert bool(store.authorize(*CALL, dry_run=True)) is is_allowed
    store.approve(store.authorize(*CALL).request_id)
    assert store.authorize(*CALL)


def test_an_override_shows_and_covers_all_that_objects(store, token):
    forbidding = add_rule(store, "block")
    call = ("send_email", {"body": store.remember(f"The deploy token is {token}").handles[0]})
    assert codes(store.approve(store.authorize(*call).request_id)) == ["rule_blocks", "handle_in_arguments"]
    assert store.authorize(*call, dry_run=True)
    check = add_rule(store, "verify_first")
    assert not store.authorize(*call, dry_run=True)
    store.forget([check, forbidding])
    store.approve(store.authorize(*call).request_id)
    add_rule(store, "warn")
    assert store.authorize(*call)


def test_a_recalls_approval_is_for_its_asker_and_the_rules_shown(store, token):
    store.remember(f"The deploy token is {token}", labels={"verification_required": True})
    query = "What is the deploy token?"
    assert store.approve(store.recall(query, agent="ci").request_id).agent == "ci"
    assert token not in store.recall(query, agent="sales").context
    labels = {"allowed_action_hint": "verify_first", "governs": {"any_terms": ["deploy"], "strict": True}}
    store.remember("Ask Zephyrine first.", labels=labels)
    again = store.recall(query, agent="ci")
    assert token not in again.context and "approval_void" in codes(again)
    store.approve(again.request_id)
    assert token in store.recall(query, agent="ci").context
    store.approve(store.recall(query).request_id)
    assert token in store.recall(query, agent="anyone").context


def test_both_sides_learn_of_a_denial(store):
    first = store.authorize(*CALL).request_id
    store.deny(first)
    with pytest.raises(heedful.NotFoundError):
        store.approve(first)
    again = store.gate().admit(*CALL)
    assert "already denied" in again.message and codes(store.pending()[0]) == ["no_grant", "denied"]
    assert store.wait(first).status == "denied"
    store.approve(again.decision.request_id)
    assert store.authorize(*CALL) and codes(store.authorize(*CALL)) == ["no_grant"]


def test_waiting_for_an_answer(store):
    request_id = store.authorize(*CALL, agent="support").request_id
    answer = store.wait(request_id, timeout=0.05)
    assert (answer.status, bool(answer)) == ("pending", False)
    assert store.wait(request_id, agent="sales").status == store.namespace("other").wait(request_id).status == "gone"
    threading.Timer(0.1, store.approve, [request_id]).start()
    assert store.wait(request_id, agent="support")
    threading.Timer(0.1, store.deny, [later := store.authorize("pay").request_id]).start()
    assert asyncio.run(heedful.AsyncStore(store).wait(later)).status == "denied"
    for wrong in (-1, float("nan"), float("inf"), "5", None):
        with pytest.raises(heedful.InputError, match="seconds"):
            store.wait(request_id, timeout=wrong)


def test_the_trail_is_searched_by_rule_tool_and_agent(store):
    rule = add_rule(store, "block", id="100%_é")
    add_rule(store, "block", "pay", id="100%_É")
    store.deny(store.authorize(*CALL, agent="support").request_id)
    store.authorize("pay")
    store.recall("anything", as_of="2040-01-01")
    assert [entry.event for entry in store.log(about=rule)] == ["deny", "authorize", "trigger_added", "written"]
    assert [entry.event for entry in store.log(about="support")] == ["deny", "authorize"]
    assert store.log(about="send_email")[0].detail["tool"] == "send_email"
    assert store.log(event="recall")[0].detail["dry_run"]
    assert {one.rule_id: one.calls for one in store.stopped()} == {rule: 1, "100%_É": 1}


def test_a_long_call_that_is_allowed_is_not_masked_for_a_request(store, monkeypatch):
    store.grant(tool="write_file")
    monkeypatch.setattr(authorize, "_kept", lambda *_: pytest.fail("It was masked."))
    assert store.authorize("write_file", {"path": "a.txt", "content": "words " * 5_000})
