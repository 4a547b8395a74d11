import asyncio
from contextlib import asynccontextmanager

import httpx2
import mcp
import pytest
from mcp.client.streamable_http import streamable_http_client
from servers import PASSWORD, SECRET_NOTE, STRICT_RULE


@asynccontextmanager
async def connected(server, secret, **options):
    headers = {"Authorization": f"Bearer {secret}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120, trust_env=False) as http,
        mcp.Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


@pytest.mark.parametrize("options", [{}, {"mode": "legacy"}], ids=["current", "legacy"])
@pytest.mark.parametrize("role", ["agent", "operator"])
def test_any_token_gets_a_models_tools_and_no_more(server, tenant, options, role):
    rule = tenant.store.remember("Never delete the ledger", labels=STRICT_RULE)
    tenant.store.grant(agent="courier", tool="send_parcel")

    async def use():
        async with connected(server, tenant.store.add_token("courier", role=role)[1], **options) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"remember", "recall", "forget", "authorize", "wait"}
            saved = await client.call_tool("remember", {"text": SECRET_NOTE})
            recalled = await client.call_tool("recall", {"query": "What is the VPN password?"})
            assert recalled.structured_content["evidence"][0]["id"] == saved.structured_content["id"]
            assert PASSWORD not in saved.model_dump_json() + recalled.model_dump_json()
            assert tenant.store.get(saved.structured_content["id"]).source == "agent"
            for tool, verdict in (("send_parcel", "allow"), ("delete_ledger", "block")):
                assert (await client.call_tool("authorize", {"tool": tool})).structured_content["verdict"] == verdict
            assert (await client.call_tool("forget", {"id": rule.id})).is_error

    asyncio.run(use())


def test_clients_at_once_each_keep_to_their_namespace(server):
    tenants = [server.tenant() for _ in range(4)]

    async def use(tenant):
        async with connected(server, tenant.agent.secret) as client:
            await client.call_tool("remember", {"text": f"The van is parked at {tenant.name}"})
            found = await client.call_tool("recall", {"query": "Where is the van parked?"})
            return [note["id"] for note in found.structured_content["evidence"]]

    async def together():
        return await asyncio.gather(*map(use, tenants))

    found = asyncio.run(together())
    assert all(found)
    assert found == [[note.id for note in tenant.store.list()] for tenant in tenants]


def test_revoking_a_token_ends_an_open_connection(server, tenant):
    token, secret = tenant.store.add_token("leaver")

    async def use():
        async with connected(server, secret) as client:
            await client.call_tool("remember", {"text": "The van is blue"})
            tenant.store.revoke_token(token.id)
            with pytest.raises(mcp.MCPError):
                await client.call_tool("remember", {"text": "The van is red"})

    asyncio.run(use())
    assert [note.text for note in tenant.store.list()] == ["The van is blue"]


def test_a_malformed_message_gets_a_4xx(tenant):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    for version in ({}, {"MCP-Protocol-Version": "2026-07-28"}):
        for body in (b"", b"{", b"[]", b'{"jsonrpc": "2.0"}', b"\xff", b"[" * 100_000):
            response = tenant.agent.post("/mcp", content=body, headers=headers | version)
            assert (response.status_code, bool(response.json()["error"]["message"])) == (400, True), body[:20]
