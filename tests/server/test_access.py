"""Who gets in. The routes are read from the server's own description, so that a new one is covered."""

import json
import threading

import pytest
from servers import SECRET_NOTE, ok

OPEN_TO_AGENTS = {
    f"/v1/{name}" for name in ("me", "remember", "remember_many", "recall", "authorize", "forget", "wait")
}


@pytest.fixture(scope="module")
def routes(server):
    paths = ok(server.client().get("/openapi.json"))["paths"]
    assert set(paths) > OPEN_TO_AGENTS
    return [(method, path) for path, methods in paths.items() for method in methods if path != "/health"]


def test_every_route_refuses_a_missing_wrong_or_revoked_token(server, tenant, routes):
    token, secret = tenant.store.add_token("leaver", role="operator")
    revoked = server.client(secret)
    ok(revoked.get("/v1/me"))
    tenant.store.revoke_token(token.id)
    for client in (server.client(), server.client("heedful_" + "0" * 48), server.client(token.id), revoked):
        for method, path in [*routes, ("post", "/mcp"), ("get", "/mcp"), ("get", "/unknown")]:
            response = client.request(method, path, json={})
            assert (response.status_code, response.json()["error"]) == (401, "unauthenticated"), path
            assert response.headers["www-authenticate"].startswith("Bearer")


def test_a_token_counts_only_in_its_header(server, tenant):
    secret, client = tenant.operator.secret, server.client()
    assert client.get("/v1/me", params={"access_token": secret}).status_code == 401
    for headers in ({"Cookie": f"token={secret}"}, {"Authorization": secret}, {"Authorization": b"Bearer \xff"}):
        assert client.get("/v1/me", headers=headers).status_code == 401
    assert ok(client.get("/v1/me", headers={"Authorization": f"bearer  {secret}"}))["name"] == "ana"


def test_every_operators_route_refuses_an_agents_token(tenant, routes):
    refused = {path for method, path in routes if tenant.agent.request(method, path, json={}).status_code == 403}
    assert refused == {path for _, path in routes} - OPEN_TO_AGENTS


@pytest.mark.parametrize(
    ("route", "field", "value"),
    [
        ("remember", "source", "user"),
        ("remember", "source", "operator"),
        ("remember", "labels", {"status": "archived"}),
        ("remember", "valid_until", "2001-01-01"),
        ("remember", "at", "2999-01-01"),
        ("remember", "contradicts", ["a"]),
        ("recall", "as_of", "2001-01-01"),
        ("recall", "dry_run", True),
        ("authorize", "agent", "finance"),
        ("authorize", "satisfied", ["a"]),
        ("authorize", "operation", {"action_type": "read"}),
        ("authorize", "as_of", "2001-01-01"),
        ("authorize", "history", []),
        ("authorize", "user_said", ""),
        ("authorize", "facts", {}),
        ("authorize", "cwd", "/srv"),
    ],
)
def test_an_agents_token_cannot_set_an_operators_field(tenant, route, field, value):
    body = {"remember": {"text": "Tea"}, "recall": {"query": "tea"}, "authorize": {"tool": "pay"}}[route]
    body |= {field: value}
    response = tenant.agent.post(f"/v1/{route}", json=body)
    assert (response.status_code, field in response.json()["message"]) == (403, True)
    if route == "remember":
        assert tenant.agent.post("/v1/remember_many", json={"records": [body]}).status_code == 403
    ok(tenant.operator.post(f"/v1/{route}", json=body))


@pytest.mark.parametrize("nested", [False, True])
def test_every_route_refuses_another_namespaces_id(server, tenant, routes, nested):
    other = server.tenant(f"{tenant.name}/child" if nested else None)
    note = other.store.remember(SECRET_NOTE, source="agent")
    request_id, grant = other.store.authorize("pay", {"amount": 5}).request_id, other.store.grant(tool="print")
    rule = other.store.remember("Never print on Sundays", source="operator")
    trigger = other.store.add_trigger(rule.id, tools="print")
    own, trail = tenant.store.remember("The van is blue", source="agent"), other.store.log()
    by_id = {
        "note": {"id": note.id},
        "history": {"id": note.id},
        "notes": {"after": note.id},
        "forget": {"id": note.id},
        "retract": {"id": note.id},
        "relabel": {"id": note.id, "clear": ["credential"]},
        "reveal": {"handle": note.handles[0]},
        "remember": {"text": "Tea", "supersedes": [note.id]},
        "remember_many": {"records": [{"text": "Tea", "supersedes": [note.id]}]},
        "recall": {"query": "VPN", "frame": note.id},
        "reconcile": {"a": own.id, "b": note.id, "relationship": "completes", "authority": "ledger"},
        "approve": {"id": request_id},
        "deny": {"id": request_id},
        "revoke": {"id": grant.id},
        "add_trigger": {"rule_id": rule.id, "tools": "print"},
        "exempt": {"rule_id": rule.id, "tools": "print"},
        "remove_trigger": {"id": trigger.id},
        "accept": {"id": trigger.id},
        "change_rule": {"rule_id": rule.id, "level": "warn"},
    }
    without_id = {
        "me",
        "kinds",
        "pending",
        "count_pending",
        "stopped",
        "conditions_for",
        "wait",
        "grants",
        "grant",
        "log",
        "authorize",
        "remember_messages",
        "rules",
        "triggers",
    }
    for method, path in routes:
        if (name := path.removeprefix("/v1/")) not in without_id:
            sent = {"params" if method == "get" else "json": by_id[name]}
            for client in (tenant.operator, tenant.agent) if path in OPEN_TO_AGENTS else (tenant.operator,):
                assert client.request(method, path, **sent).status_code == 404, path

    assert ok(tenant.operator.post("/v1/wait", json={"id": request_id}))["status"] == "gone"
    lists = ("notes", "pending", "grants", "log", "rules", "triggers", f"triggers?rule_id={rule.id}")
    seen = "".join(tenant.operator.get(f"/v1/{name}").text for name in lists)
    seen += tenant.agent.post("/v1/recall", json={"query": "VPN password"}).text
    assert not any(id in seen for id in (note.id, request_id, grant.id, rule.id, trigger.id))
    decision = ok(tenant.agent.post("/v1/authorize", json={"tool": "print", "arguments": {"text": note.handles[0]}}))
    assert "unknown_handle" in [reason["code"] for reason in decision["reasons"]]
    ok(tenant.operator.post("/v1/remember", json={"id": note.id, "text": "The same id, in another namespace"}))
    assert (other.store.get(note.id), other.store.log()) == (note, trail)


def test_an_ancestors_note_is_read_only(server, tenant):
    note, child = tenant.store.remember("The office shuts at six"), server.tenant(f"{tenant.name}/child")
    assert ok(child.operator.get("/v1/note", params={"id": note.id}))["text"] == note.text
    for route, more in (("forget", {}), ("retract", {}), ("relabel", {"confirm": True})):
        assert child.operator.post(f"/v1/{route}", json={"id": note.id} | more).status_code == 409


@pytest.mark.parametrize("path", ["/v1/remember", "/mcp"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_body_past_the_limit_is_refused(tenant, path, chunked):
    chunks = [b" " * 2**20] * 4 + [b"{}"]
    response = tenant.agent.post(path, content=iter(chunks) if chunked else b"".join(chunks))
    assert (response.status_code, "4,194,304 bytes" in response.json()["message"]) == (413, True)


@pytest.mark.parametrize("path", ["/v1/me", "/mcp"])
@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Host": "["},
    ],
    ids=str,
)
def test_another_site_is_refused_even_with_a_token(tenant, path, headers):
    response = tenant.operator.get(path, headers=headers)
    assert response.status_code == 403
    assert "access-control-allow-origin" not in response.headers


def test_its_own_names_are_taken(server, tenant):
    behind_proxy = {"Origin": "https://memory.example", "Sec-Fetch-Site": "same-origin"}
    hosts = [{"Host": name} for name in ("localhost:1", "[::1]:1", "Memory.example")]
    for headers in ({"Origin": server.url}, behind_proxy, *hosts):
        ok(tenant.operator.get("/v1/me", headers=headers))


def test_health_needs_no_token_and_tells_nothing(server):
    assert ok(server.client().get("/health")) == {"status": "ok"}


def test_only_a_nested_token_reaches_inside_and_none_reaches_beside(server, tenant):
    names = [tenant.name, "ü1"]
    inner = tenant.store.namespace(names)
    handle, request_id = inner.remember(SECRET_NOTE).handles[0], inner.authorize("pay", agent="support").request_id
    nested = server.client(tenant.store.add_token("ana", role="operator", nested=True)[1])

    def reveal(client, names):
        return client.post("/v1/reveal", json={"handle": handle}, headers={"Heedful-Namespace": json.dumps(names)})

    for route in ("pending", "count_pending", "notes", "log"):
        assert "--nested" in tenant.operator.get(f"/v1/{route}?nested=true").json()["message"]
        assert names in [one["namespace"] for one in ok(nested.get(f"/v1/{route}?nested=true"))]
        assert names not in [one["namespace"] for one in ok(nested.get(f"/v1/{route}"))]
    refused = [(tenant.operator, names), (tenant.agent, names), (nested, [f"{tenant.name}x"]), (nested, [1])]
    assert [reveal(*one).status_code for one in [*refused, (nested, names)]] == [403, 403, 403, 422, 200]
    assert tenant.operator.post("/v1/deny", json={"id": request_id}).status_code == 404
    own, other = (server.client(inner.add_token(name)[1]) for name in ("support", "sales"))
    threading.Timer(0.2, nested.post, ["/v1/deny"], {"json": {"id": request_id}}).start()
    assert [ok(one.post("/v1/wait", json={"id": request_id}))["status"] for one in (other, own)] == ["gone", "denied"]
