import json

import pytest
from servers import CHECK_RULE, ORDER, PASSWORD, SECRET_NOTE, STRICT_RULE, ok


def test_a_secret_is_withheld_until_an_operator_reveals_it(tenant):
    note = ok(tenant.agent.post("/v1/remember", json={"text": SECRET_NOTE}))
    assert note == tenant.store.get(note["id"]).to_dict()
    assert note["source"] == "agent"
    recall = ok(tenant.agent.post("/v1/recall", json={"query": "What is the VPN password?"}))
    assert recall["evidence"][0]["id"] == note["id"]
    call = {"tool": "connect", "arguments": {"password": PASSWORD}}
    seen = [note, recall, ok(tenant.agent.post("/v1/authorize", json=call))]
    seen += [ok(tenant.operator.get(f"/v1/{route}")) for route in ("notes", "pending", "log")]
    seen += [ok(tenant.operator.get(f"/v1/{route}", params={"id": note["id"]})) for route in ("note", "history")]
    assert PASSWORD not in json.dumps(seen)
    assert ok(tenant.operator.get("/v1/notes", params={"contains": PASSWORD})) == []

    assert PASSWORD in ok(tenant.operator.post("/v1/reveal", json={"handle": note["handles"][0]}))["text"]
    assert [entry.subject for entry in tenant.store.log(event="reveal")] == [note["id"]]


def test_the_clearance_is_the_tokens(server, tenant):
    tenant.store.remember(SECRET_NOTE)
    cleared = server.client(tenant.store.add_token("own", clearance=["credential"])[1])
    question = {"query": "What is the VPN password?"}
    assert PASSWORD in ok(cleared.post("/v1/recall", json=question))["context"]
    assert PASSWORD not in ok(tenant.agent.post("/v1/recall", json=question))["context"]


def test_a_token_outlives_a_kind_that_it_was_cleared_for(server, tenant):
    tenant.store.add_kind("legal")
    client = server.client(tenant.store.add_token("counsel", clearance=["legal"])[1])
    tenant.store.remove_kind("legal")
    assert ok(client.post("/v1/recall", json={"query": "anything"}))["evidence"] == []


def test_an_approval_lets_one_call_through(tenant):
    def ask():
        return ok(tenant.agent.post("/v1/authorize", json={"tool": "send_email", "arguments": {"to": "a@example.com"}}))

    request_id = ask()["request_id"]
    assert [(one["id"], one["agent"]) for one in ok(tenant.operator.get("/v1/pending"))] == [(request_id, "support")]
    ok(tenant.operator.post("/v1/approve", json={"id": request_id}))
    first, second = ask(), ask()
    assert (first["verdict"], second["verdict"]) == ("allow", "verify_first")
    assert ok(tenant.operator.post("/v1/deny", json={"id": second["request_id"]}))["status"] == "denied"
    assert tenant.store.pending() == []


def test_grants_go_by_the_tokens_name(server, tenant):
    grant = ok(tenant.operator.post("/v1/grant", json={"agent": "support", "tool": "pay", "max_amount": 50}))
    other, call = server.client(tenant.store.add_token("sales")[1]), {"tool": "pay", "arguments": {"amount": 40}}
    assert ok(tenant.agent.post("/v1/authorize", json=call))["verdict"] == "allow"
    assert ok(other.post("/v1/authorize", json=call))["verdict"] == "verify_first"
    assert ok(tenant.operator.post("/v1/authorize", json=call | {"agent": "support"}))["verdict"] == "allow"
    ok(tenant.operator.post("/v1/revoke", json={"id": grant["id"]}))
    assert ok(tenant.agent.post("/v1/authorize", json=call))["verdict"] == "verify_first"
    assert [len(ok(tenant.operator.get("/v1/grants", params={"ended": ended}))) for ended in (False, True)] == [0, 1]


def test_a_dry_recall_leaves_no_request_and_spends_no_approval(tenant):
    tenant.store.remember(SECRET_NOTE)
    question = {"query": "What is the VPN password?"}
    dry = question | {"dry_run": True}
    assert ok(tenant.operator.post("/v1/recall", json=dry))["action"] == "verify_first"
    assert tenant.store.pending() == []
    tenant.store.approve(ok(tenant.agent.post("/v1/recall", json=question))["request_id"])
    assert PASSWORD not in ok(tenant.operator.post("/v1/recall", json=dry))["context"]
    assert PASSWORD in ok(tenant.agent.post("/v1/recall", json=question))["context"]


@pytest.mark.parametrize("id", ["docs/a b.md#1?x=%2F&y", "..", "鍵'; --"])
def test_a_notes_whole_life_under_any_id(tenant, id):
    post = tenant.operator.post
    assert ok(post("/v1/remember", json={"id": id, "text": ORDER, "source": "external"}))["status"] == "quarantined"
    assert ok(post("/v1/relabel", json={"id": id, "confirm": True}))["status"] == "active"
    assert ok(post("/v1/retract", json={"id": id}))["status"] == "retracted"
    events = ok(tenant.operator.get("/v1/history", params={"id": id}))
    assert [event["kind"] for event in events] == ["written", "relabelled", "retracted"]
    ok(post("/v1/forget", json={"id": id}))
    assert tenant.operator.get("/v1/note", params={"id": id}).status_code == 404


def test_batches_filters_and_pages(tenant):
    records = [{"id": f"s{n}", "text": f"Shelf {n} holds maps", "metadata": {"n": n}} for n in range(5)]
    broken = tenant.agent.post("/v1/remember_many", json={"records": [*records, {"text": " "}]})
    assert "Record 6" in broken.json()["message"]
    assert list(tenant.store.list()) == []
    ok(tenant.agent.post("/v1/remember_many", json={"records": records}))

    def ids(**filters):
        return [note["id"] for note in ok(tenant.operator.get("/v1/notes", params=filters))]

    assert ids(limit=2, after="s1") == ["s2", "s3"]
    assert ids(where='{"n": {"$gte": 3}}') == ["s3", "s4"]
    assert ids(contains="MAPS 4") == ids(contains="s4") == ["s4"]


def test_messages_and_frames(tenant):
    messages = [{"role": "user", "content": "Where is the van?"}, {"role": "assistant", "content": "On level 2."}]
    a, b = ok(tenant.operator.post("/v1/remember_messages", json={"messages": messages}))
    assert (a["source"], b["source"]) == ("user", "agent")
    claim = {"a": a["id"], "b": b["id"], "relationship": "same_event", "authority": "ledger"}
    link = ok(tenant.operator.post("/v1/reconcile", json=claim))
    recall = ok(tenant.agent.post("/v1/recall", json={"query": "the van", "frame": a["id"]}))
    assert recall["frame"]["basis"] == link["id"]


def test_an_agent_changes_its_own_notes_but_no_rule_and_no_persons_note(tenant):
    tenant.store.remember("The kiln cools overnight", id="persons")
    tenant.store.remember("Never delete the ledger", id="rule", labels=STRICT_RULE)
    tenant.store.remember("Refunds need a check", id="own-rule", source="agent", labels=CHECK_RULE)
    tenant.store.remember("The van is blue", id="own", source="agent")
    before = list(tenant.store.list())

    def statuses(id):
        changes = [("remember", {"text": "Tea", "id": id}), ("remember", {"text": "Jam", "supersedes": [id]})]
        changes += [("remember_many", {"records": [{"text": "Ink", "id": id}]}), ("forget", {"id": id})]
        return {tenant.agent.post(f"/v1/{route}", json=body).status_code for route, body in changes}

    assert statuses("persons") == statuses("rule") == statuses("own-rule") == {409}
    assert list(tenant.store.list()) == before
    assert statuses("own") == {200}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 422, "JSON object"),
        (b"[]", 422, "JSON object"),
        (b'{"text": "a",}', 400, "not valid JSON"),
        (b'{"text": "caf\xe9"}', 400, "UTF-8"),
        pytest.param(b"[" * 100_000, 400, "nests too deeply", id="deep"),
        pytest.param(b'{"text": ' + b"9" * 5_000 + b"}", 400, "too long", id="long number"),
        pytest.param(b'{"text": "' + b"a" * 200_001 + b'"}', 422, "200000", id="long text"),
        (b"{}", 422, "text: Field required"),
        (b'{"text": 5}', 422, "text: Input should be a valid string"),
        (b'{"text": " "}', 422, "is empty"),
        (b'{"text": "a\\u0000"}', 422, "NUL"),
        (b'{"text": "a\\ud800"}', 422, "unicode"),
        (b'{"text": "a", "\\ud800": 1}', 422, "unicode"),
        (b'{"text": "a", "metadata": {"\\ud800": 1}}', 422, "Unicode"),
        (b'{"text": "a", "metadata": {"n": NaN}}', 422, "NaN"),
        pytest.param(b'{"text": "a", "metadata": ' + b'{"a":' * 400 + b"1" + b"}" * 401, 422, "nests", id="nested"),
        (b'{"text": "a", "at": "Tuesday"}', 422, "not an ISO time"),
        (b'{"text": "a", "namespace": "other"}', 422, "namespace: There is no such field"),
        (b'{"text": ["' + PASSWORD.encode() + b'"]}', 422, "text: "),
    ],
)
def test_a_malformed_body_is_refused_with_its_cause(tenant, body, status, cause):
    response = tenant.operator.post("/v1/remember", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code, cause in response.json()["message"]) == (status, True), response.text
    assert PASSWORD not in response.text
    assert list(tenant.store.list(status="all")) == []


@pytest.mark.parametrize(
    ("method", "route", "sent", "status", "cause"),
    [
        ("POST", "remember", {"data": {"text": "a"}}, 415, "Content-Type"),
        ("GET", "remember", {}, 405, "Use POST"),
        ("GET", "nothing", {}, 404, "no such route"),
        ("GET", "notes?limit=0", {}, 422, "limit"),
        ("GET", "notes?statsu=all", {}, 422, "statsu"),
        ("GET", "notes?where={", {}, 422, "where"),
        ("GET", "notes?kind=%00", {}, 422, "kind"),
        ("GET", "notes?kind=rules", {}, 422, "kind"),
        ("GET", "log?since=soon", {}, 422, "since"),
        ("POST", "grant", {"json": {}}, 422, "every call"),
        ("POST", "grant", {"json": {"tool": "pay", "max_ammount": 5}}, 422, "max_ammount"),
        ("POST", "relabel", {"json": {"id": "a", "confirm": "false"}}, 422, "confirm"),
        ("POST", "recall", {"json": {"query": "a", "clearance": ["health"]}}, 422, "clearance"),
    ],
)
def test_other_mistakes_name_their_cause(tenant, method, route, sent, status, cause):
    response = tenant.operator.request(method, f"/v1/{route}", **sent)
    assert (response.status_code, cause in response.json()["message"]) == (status, True), response.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(tenant, encoding):
    body = '{\r\n"text": "The café shuts at six"\r\n}'.encode(encoding)
    response = tenant.agent.post("/v1/remember", content=body, headers={"Content-Type": "application/json"})
    assert ok(response)["text"] == "The café shuts at six"


def test_an_operator_writes_triggers_and_gives_what_they_see(tenant):
    post, get = (lambda route, **body: ok(tenant.operator.post(f"/v1/{route}", json=body))), tenant.operator.get
    rule = post("remember", text="Only pending orders can be cancelled", source="operator")["id"]
    when = 'history[0].result.status != "pending" || user_said != "yes"'
    trigger = post("add_trigger", rule_id=rule, when=when, tools="cancel_*", level="block")
    exemption = post("exempt", rule_id=rule, when="facts.is_test")
    post("grant", tool="cancel_order")

    def verdict(status, is_test=False):
        around = {"history": [{"tool": "get_order", "result": {"status": status}}], "facts": {"is_test": is_test}}
        return post("authorize", tool="cancel_order", user_said="yes", cwd="/srv", **around)["verdict"]

    assert [verdict("pending"), verdict("sent"), verdict("sent", is_test=True)] == ["allow", "block", "allow"]
    assert ok(tenant.agent.post("/v1/authorize", json={"tool": "cancel_order"}))["verdict"] == "verify_first"
    assert [(one["note"]["id"], one["held"]) for one in ok(get("/v1/rules"))] == [(rule, "exact")]
    assert post("remove_trigger", id=exemption["id"])["kind"] == "exemption"
    post("remember", id=rule, text="Only open orders can be cancelled", source="operator")
    assert [one["status"] for one in ok(get("/v1/triggers", params={"rule_id": rule}))] == ["unconfirmed"]
    assert [(one["id"], one["status"]) for one in post("accept", id=rule)] == [(trigger["id"], "active")]
    refused = tenant.operator.post("/v1/add_trigger", json={"rule_id": rule, "when": "fact.x"})
    assert refused.status_code == 422 and len(ok(get("/v1/triggers"))) == 1
