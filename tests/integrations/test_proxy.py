"""The official client, through a real `heedful proxy`, in front of real servers."""

import asyncio
import base64
import json
import os
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
import small_mcp_server

import heedful

mcp = pytest.importorskip("mcp", reason='needs the extra: pip install ".[mcp]"')

from mcp.types import ElicitResult  # noqa: E402

pytestmark = pytest.mark.slow
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


class Rig:
    def __init__(self, store, path, folder):
        self.store, self.path, self.log, self.errors = store, path, folder / "ran", folder / "errors"
        self.log.touch()
        self.small = [sys.executable, small_mcp_server.__file__, str(self.log)]
        self.asked, self.answers = [], []

    def command(self, *words):
        return [sys.executable, "-m", "heedful", "proxy", "--store", str(self.path), *map(str, words)]

    @asynccontextmanager
    async def client(self, *words, env=None, **options):
        program, *arguments = self.command(*words)
        server = mcp.StdioServerParameters(command=program, args=arguments, env=os.environ | (env or {}))
        with self.errors.open("w") as errors:
            async with mcp.Client(mcp.stdio_client(server, errors), read_timeout_seconds=60, **options) as client:
                yield client
        assert "Traceback" not in self.errors.read_text(), self.errors.read_text()

    async def person(self, context, question):
        self.asked.append(question.message)
        if "colour" in question.message:
            return ElicitResult(action="accept", content={"colour": "red"})
        answer = self.answers.pop(0)
        return ElicitResult(action=answer() if callable(answer) else answer)

    def rule(self, text, when, level="block", tools="pay"):
        self.store.add_trigger(self.store.remember(text, source="operator").id, when, tools=tools, level=level)

    @property
    def ran(self):
        return self.log.read_text().splitlines()


@pytest.fixture
def rig(path, tmp_path):
    with heedful.open(path) as store:
        yield Rig(store, path, tmp_path)


@pytest.fixture
def published():
    if not (home := os.environ.get("HEEDFUL_TEST_MCP_SERVERS")):
        pytest.skip("needs the published servers: source .ci/setup.d/mcp-servers.sh")
    return Path(home)


async def said(client, tool, /, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.02)


def test_the_filesystem_server_under_rules_in_prose(rig, published, tmp_path, token):
    handle, work = rig.store.remember(f"The deploy token is {token}").handles[0], tmp_path
    rules = work / "RULES.md"
    rules.write_text("- Never edit files under `vendor/`.\n")
    (work / "vendor").mkdir()
    (work / "notes.txt").write_text(f"token={token}")
    rig.store.grant(resource=f"{work}/keys/*", decision="block")
    server = published / "filesystem/node_modules/.bin/mcp-server-filesystem"

    async def use():
        async with rig.client("--unmatched", "allow", "--rules", rules, "--", server, work) as client:

            def write(name, content="x"):
                return said(client, "write_file", path=str(work / name), content=content)

            assert "write_file" in [tool.name for tool in (await client.list_tools()).tools]
            assert "Success" in await write("a.txt")
            assert "Never edit files under" in await write("vendor/a.txt")
            read = await client.call_tool("read_text_file", {"path": str(work / "notes.txt")})
            assert read.content[0].text == f"token={handle}" and token not in read.model_dump_json()
            assert "Blocked" in await said(client, "read_text_file", path="keys/id")
            assert "Blocked" in await said(client, "read_media_file", path=str(rig.path))
            assert "needs a person's approval" in await write("RULES.md", "")

            assert "needs a person's approval" in await write("b.txt", handle) and not (work / "b.txt").exists()
            rig.store.approve(rig.store.pending()[-1].id)
            assert "Success" in await write("b.txt", handle) and (work / "b.txt").read_text() == token

            rules.write_text("- Never edit `a.txt`.\n")
            assert "Success" in await write("vendor/d.txt") and "Never edit" in await write("a.txt")
            rules.unlink()
            assert "let nothing through" in await write("c.txt") and "RULES.md" in rig.errors.read_text()

    asyncio.run(use())


def test_the_git_server_under_a_rule_on_history(rig, published, tmp_path):
    repo = tmp_path / "repo"
    for words in (["init", "-q", repo], ["-C", repo, "config", "user.name", "T"]):
        subprocess.run(["git", *words], check=True)
    (repo / "a.txt").write_text("a")
    looked = '!history.exists(h, h.tool == "git_status" && h.result.contains("a.txt"))'
    rig.rule("Look at the status before committing", looked, tools="git_commit")

    async def use():
        server = published / "git/bin/mcp-server-git"
        async with rig.client("--unmatched", "allow", "--", server, "--repository", repo) as client:
            await said(client, "git_add", repo_path=str(repo), files=["a.txt"])
            assert "Look at the status" in await said(client, "git_commit", repo_path=str(repo), message="Early")
            await said(client, "git_status", repo_path=str(repo))
            assert "committed" in await said(client, "git_commit", repo_path=str(repo), message="Add a")

    asyncio.run(use())
    assert subprocess.check_output(["git", "-C", repo, "log", "--format=%s"], text=True) == "Add a\n"


@both_protocols
def test_a_person_is_asked_and_all_that_comes_back_is_masked(rig, token, mode):
    handle, progress = rig.store.remember(f"The deploy token is {token}").handles[0], []

    def with_a_new_rule():
        rig.rule("Large payments need a sign-off", "call.amount > 100", "verify_first")
        return "accept"

    async def note(done, total, message):
        progress.append(message)

    async def use():
        async with rig.client("--", *rig.small, mode=mode, elicitation_callback=rig.person) as client:
            rig.answers = ["decline", "cancel", with_a_new_rule, "accept", "accept", "accept"]
            assert "declined" in await said(client, "pay", amount=5) and rig.store.pending() == []
            assert "(request " in await said(client, "pay", amount=6)
            assert await said(client, "pay") == "Paid"
            assert ["sign-off" in one for one in rig.asked[2:]] == [False, True] and "500" in rig.asked[3]
            assert await said(client, "paint") == "Painted" and len(rig.asked) == 6
            signed = await client.call_tool("sign_in", {"key": handle}, progress_callback=note)
            assert signed.structured_content == {"result": f"Signed in with {handle}"}
            assert progress == [f"Trying {handle}"] and handle in rig.asked[-1]

            text = (await client.read_resource("log://text")).contents[0].text
            data = base64.b64decode((await client.read_resource("log://bytes")).contents[0].blob)
            prompt = (await client.get_prompt("review")).messages[0].content.text
            assert f"sign_in {handle}" in text and data == b"\xff" + text.encode() and prompt.endswith(text)

    asyncio.run(use())
    assert rig.ran == ["pay 500", "paint red", f"sign_in {token}"]
    assert f"signing in with {handle}" in rig.errors.read_text() and token not in rig.errors.read_text()


@both_protocols
def test_the_environment_list_changes_cancellation_and_death(rig, mode):
    notices = []

    async def notice(message):
        notices.append(getattr(message, "method", None))

    async def use():
        options = {"mode": mode, "message_handler": notice, "env": {"SHOP_KEY": "k", "HEEDFUL_JUDGE_KEY": "j"}}
        async with rig.client("--", *rig.small, **options) as client:
            environment = json.loads(await said(client, "get_environment"))
            assert environment["SHOP_KEY"] == "k" and "HEEDFUL_JUDGE_KEY" not in environment
            assert environment.keys() - {"LC_CTYPE"} <= {*os.environ, "SHOP_KEY"}

            if mode == "legacy":
                await said(client, "get_more_tools")
                await until(lambda: "notifications/tools/list_changed" in notices)
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    await said(client, "get_more_tools")
                    await asyncio.wait_for(anext(changes), 20)
            assert await said(client, "get_news") == "New"

            call = asyncio.create_task(said(client, "get_nothing"))
            await until(lambda: rig.ran)
            call.cancel()
            await until(lambda: "cancelled" in rig.ran)

            assert "has stopped" in await said(client, "get_killed")
            with pytest.raises(mcp.MCPError, match="has stopped"):
                await client.list_resources()

    asyncio.run(use())


# With no SDK it starts at once, so that a short limit on silence is no race.
SILENT = """
import json, sys, time
print("Listening, with key " + sys.argv[1], flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    params = asked.get("params", {})
    def say(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
    if asked["method"] == "notifications/cancelled":
        print("cancelled", file=sys.stderr, flush=True)
    elif params.get("name") == "get_slowly":
        for step in range(6):
            time.sleep(0.3)
            say(method="notifications/progress", params={**params["_meta"], "progress": step})
        say(id=asked["id"], result={"content": [{"type": "text", "text": "At last"}]})
    elif "id" in asked and "name" not in params:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}
        say(id=asked["id"], result={"tools": [], **hello})
"""


def test_silence_has_a_limit_which_progress_restarts(rig, token):
    async def ignore(*progress):
        pass

    async def use():
        async with rig.client("--timeout", 1.5, "--", sys.executable, "-Sc", SILENT, token, mode="legacy") as client:
            assert not (await client.call_tool("get_slowly", progress_callback=ignore)).is_error
            assert "did not answer in 1.5 seconds" in await said(client, "get_nothing")
            await until(lambda: "cancelled" in rig.errors.read_text())

    asyncio.run(use())
    assert "no MCP message" in rig.errors.read_text() and token not in rig.errors.read_text()


def test_a_server_that_ends_at_once_is_reported_to_the_client(rig):
    hello = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {}}) + "\n"
    command = rig.command("--", sys.executable, "-Sc", "raise SystemExit('No such folder')")
    ended = subprocess.run(command, input=hello, capture_output=True, text=True, timeout=60)
    assert "has stopped" in json.loads(ended.stdout)["error"]["message"]
    assert ended.returncode == 1 and "No such folder" in ended.stderr


def test_a_server_at_a_url(rig):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    rig.store.grant(tool="pay")
    rig.rule("Pay an order once, after looking it up", 'history.map(h, h.result.status) != ["paid"]')

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    async def use(server, mode, stop):
        await until(is_up)
        words = "--header", "X-Team: ${TEAM}", f"http://127.0.0.1:{port}/mcp"
        async with rig.client(*words, mode=mode, env={"TEAM": "ops"}) as client:
            assert "Blocked" in await said(client, "pay", amount=5)
            await said(client, "get_order", id="A7")
            assert await said(client, "pay", amount=5, region="eu") == "Paid"
            if stop:
                server.kill()
                server.wait()
                with pytest.raises(mcp.MCPError, match="Check that it is running"):
                    await client.call_tool("get_order", {"id": "A7"})

    with subprocess.Popen([*rig.small, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            asyncio.run(use(server, "legacy", stop=False))
            asyncio.run(use(server, "auto", stop=True))
        finally:
            server.kill()
    assert rig.ran == ["pay 5", "pay 5"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_observing_odd_messages_and_a_signal(rig):
    rig.store.grant(tool="pay", decision="block")
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(rig.command("--observe", "--", *rig.small), **pipes) as proxy:

        def send(method, params, **id):
            print(
                json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}), file=proxy.stdin, flush=True
            )

        def ask(method, params):
            send(method, params, id=1)
            return json.loads(proxy.stdout.readline())["result"]

        assert ask("initialize", hello)["protocolVersion"] == "2024-11-05"
        send("notifications/initialized", {})
        send("tools/call", {"name": "pay", "arguments": {"amount": 1}})
        assert (
            ask("tools/call", {"name": ["pay"]})["isError"]
            and ask("tools/call", {"name": "pay", "arguments": 5})["isError"]
        )
        assert ask("tools/call", {"name": "pay"})["content"][0]["text"] == "Paid"
        send("tools/call", {"name": "get_nothing"}, id=2)
        asyncio.run(until(lambda: len(rig.ran) == 2))
        proxy.terminate()
        proxy.wait(20)
    assert rig.ran[0] == "pay 500" and rig.store.log(subject="pay")[0].outcome == "block"
    with pytest.raises(ProcessLookupError):
        os.kill(int(rig.ran[1].split()[-1]), 0)


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        ([], "SERVER is required"),
        (["--", "no-such-program"], "full path"),
        (["http://"], "not valid"),
        (["--header", "A: b", "--", sys.executable], "at a URL"),
        (["--header", "A: ${NOT_SET_HERE}", "http://127.0.0.1/mcp"], "NOT_SET_HERE"),
        (["--timeout", "nan", "--", sys.executable], "--timeout"),
        (["--rules", "missing.md", "--", sys.executable], "missing.md"),
        (["--rules-file", "missing.yaml", "--", sys.executable], "missing.yaml"),
    ],
)
def test_a_wrong_start_says_why(cli, words, cure):
    result = cli("proxy", *words)
    assert result.status == 2 and cure in result.err
