import json

import pytest

import heedful
from heedful.calls import approvals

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
