import asyncio
import json
import os
import subprocess
import sys

import pytest

import heedful

mcp = pytest.importorskip("mcp", reason='needs the extra: pip install ".[mcp]"')

from heedful.integrations.mcp import build_server  # noqa: E402

COMMAND = [sys.executable, "-m", "heedful", "mcp"]
NO_WIRES = {"allowed_action_hint": "block", "governs": {"any_terms": ["wire"], "strict": True}}


def call(server, name, /, **arguments):
    async def use():
        async with mcp.Client(server) as client:
            return await client.call_tool(name, arguments)

    return asyncio.run(use())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_against_a_real_process(path, token, mode):
    options = ["--namespace", "acme/ana", "--agent", "desk"]
    process = mcp.StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], *options], env=dict(os.environ))
    mail = {"tool": "send_email", "arguments": {"to": "bo@example.com", "body": "Hello"}}

    async def use():
        async with mcp.Client(process, mode=mode) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert {name: sorted(tool.input_schema["properties"]) for name, tool in tools.items()} == {
                "remember": ["text"],
                "recall": ["query", "since", "until"],
                "forget": ["id"],
                "authorize": ["arguments", "tool"],
                "wait": ["request_id", "timeout"],
            }
            assert all(tool.output_schema and tool.annotations.open_world_hint is False for tool in tools.values())
            assert [name for name, tool in tools.items() if tool.annotations.read_only_hint] == ["recall", "wait"]
            assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["forget"]

            saved = await client.call_tool("remember", {"text": f"The CI token is {token}"})
            found = await client.call_tool("recall", {"query": "What is the CI token?"})
            assert found.structured_content["evidence"][0]["id"] == saved.structured_content["id"]
            assert saved.structured_content["handles"][0] in found.content[0].text
            assert token not in saved.model_dump_json() + found.model_dump_json()

            asked = (await client.call_tool("authorize", mail)).structured_content
            waited = await client.call_tool("wait", {"request_id": asked["request_id"], "timeout": 0.1})
            assert waited.structured_content["status"] == "pending" and "Nobody has answered" in waited.content[0].text
            assert (asked["verdict"], asked["proceed"]) == ("verify_first", False)
            with heedful.open(path, namespace=("acme", "ana")) as store:
                assert store.approve(asked["request_id"]).agent == "desk"
                assert (await client.call_tool("authorize", mail)).structured_content["proceed"]
                assert not (await client.call_tool("authorize", mail)).structured_content["proceed"]
                assert not (await client.call_tool("forget", {"id": saved.structured_content["id"]})).is_error
                assert list(store.list()) == []

    asyncio.run(use())


def test_the_model_chooses_no_namespace_source_clearance_or_agent(store, token):
    server = build_server(store, agent="desk")
    store.grant(agent="boss")
    saved = call(server, "remember", text=f"The CI token is {token}", source="operator", namespace="bo")
    assert store.get(saved.structured_content["id"]).source == "agent"
    assert token not in call(server, "recall", query="the CI token", clearance=["credential"]).model_dump_json()
    asked = call(server, "authorize", tool="delete_user", agent="boss", operation={"action_type": "read"})
    assert asked.structured_content["verdict"] == "verify_first"


def test_an_allowed_call_does_not_hand_the_model_the_value(store, token):
    (handle,) = store.remember(f"The CI token is {token}").handles
    store.grant(satisfies=[handle])
    result = call(build_server(store), "authorize", tool="write_file", arguments={"path": handle})
    assert result.structured_content["proceed"] and token not in result.model_dump_json()


def test_a_rule_blocks_and_cannot_be_forgotten(store):
    rule, server = store.remember("Never wire money.", labels=NO_WIRES), build_server(store)
    assert call(server, "forget", id=rule.id).is_error
    result = call(server, "authorize", tool="wire_money", arguments={"amount": 5})
    assert result.structured_content["verdict"] == "block" and "Never wire money" in result.content[0].text


def test_observing_says_to_proceed(path):
    with heedful.open(path, observe=True) as store:
        result = call(build_server(store), "authorize", tool="delete_user").structured_content
    assert (result["verdict"], result["proceed"]) == ("verify_first", True)


def test_a_function_picks_the_store_and_the_agent_for_each_request(store):
    stores = iter([store.namespace("ana"), store.namespace("bo"), store])
    server = build_server(lambda context: next(stores), agent=lambda context: "desk")
    call(server, "remember", text="The boat is called Quillwort")
    assert call(server, "recall", query="the boat").structured_content["evidence"] == []
    call(server, "authorize", tool="delete_user")
    assert [request.agent for request in store.pending()] == ["desk"]
    assert len(list(store.namespace("ana").list())) == 1


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("remember", {"text": " "}, "empty"),
        ("remember", {"text": "x" * 200_001}, "limit"),
        ("remember", {}, "text"),
        ("recall", {"query": 7}, "string"),
        ("forget", {"id": "nothing"}, "no note"),
        ("authorize", {"tool": "pay", "arguments": [1]}, "arguments"),
    ],
)
def test_bad_input_is_an_error_that_names_its_cause(path, name, arguments, cause):
    with heedful.open(path) as store:
        result = call(build_server(store), name, **arguments)
    assert result.is_error and cause in result.content[0].text


NOISY_EMBEDDER = """
import atexit, os
print("noise from print")
os.write(1, b"noise from native code\\n")
atexit.register(print, "noise at exit")
class SentenceTransformer:
    def __init__(self, name): print("noise with no newline", end="")
    def encode(self, texts, **options): return [[1.0, len(text)] for text in texts]
"""


def test_only_the_protocol_reaches_stdout(tmp_path, token):
    (tmp_path / "sentence_transformers.py").write_text(NOISY_EMBEDDER)
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "remember", "arguments": {"text": f"CI uses {token}"}}},
    ]
    command = [*COMMAND, "--verbose", "--embedder", "sentence-transformers:noisy"]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "PYTHONUNBUFFERED": ""}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment, text=True, **pipes) as server:
        lines = []
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0"} | message), file=server.stdin, flush=True)
            lines += [server.stdout.readline()] if "id" in message else []
        rest, log = server.communicate(timeout=60)
    assert (rest, server.returncode) == ("", 0)
    assert [json.loads(line)["id"] for line in lines] == [1, 2]
    assert json.loads(lines[1])["result"]["structuredContent"]["status"] == "active"
    assert log.count("noise") == 4 and "Answered remember" in log and token not in log


@pytest.mark.parametrize(
    ("options", "cause"), [(["-k", "-1"], "k must"), (["--clearance", "all"], "no sensitive kind")]
)
def test_a_wrong_option_stops_the_start(cli, options, cause):
    ran = cli("mcp", *options)
    assert (ran.status, ran.out) == (2, "") and cause in ran.err


def test_without_the_extra_it_gives_the_install_command(cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "heedful.integrations.mcp")
    monkeypatch.setitem(sys.modules, "mcp.server", None)
    ran = cli("mcp")
    assert ran.status == 2 and 'pip install ".[mcp]"' in ran.err


@pytest.mark.parametrize("given", [{"history": []}, {"user_said": "yes"}, {"facts": {"paid": True}}, {"cwd": "/"}])
def test_a_model_cannot_give_what_triggers_see(store, given):
    result = call(build_server(store), "authorize", tool="get_order", **given)
    assert result.is_error and f"{next(iter(given))} cannot come from a model" in result.content[0].text
    assert store.log(event="authorize") == []
