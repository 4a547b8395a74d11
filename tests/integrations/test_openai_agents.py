import asyncio
import json
import sys

import pytest
import small_mcp_server
from framework_cases import NO_WIRES, Contract, World

import heedful

pytest.importorskip("agents", reason='needs the extra: pip install ".[openai-agents]"')

from agents import Agent, AgentHooks, RunConfig, Runner, RunState, SQLiteSession, WebSearchTool, function_tool
from agents.mcp import MCPServerStdio
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import BaseModel

from heedful.integrations.openai_agents import guard_agent, guard_tools, memory_tools


class Driver(World):
    def __init__(self, store, script, *, context=None, own=None, more=(), **options):
        super().__init__()
        turns = [
            [function_call(name, arguments, call_id=f"c{turn}-{i}") for i, (name, arguments) in enumerate(calls)]
            or [assistant_message("done")]
            for turn, calls in enumerate(script)
        ]
        self.model = ScriptedModel([*turns, [assistant_message("done")]])
        tools = [function_tool(tool, failure_error_function=None, **(own or {})) for tool in self.tools]
        guarded = guard_tools(store, [*tools, *more, *memory_tools(store)], **options)
        self.agent, self.context = Agent("ops", model=self.model, tools=guarded), context

    def send(self, given, **options):
        self.result = asyncio.run(Runner.run(self.agent, given, run_config=RunConfig(tracing_disabled=True), **options))
        return bool(self.result.interruptions)

    def run(self, prompt="Go on"):
        return self.send(prompt, context=self.context)

    def resume(self, approve, **options):
        state = asyncio.run(RunState.from_json(self.agent, json.loads(self.saved)))
        for call in state.get_interruptions():
            (state.approve if approve else state.reject)(call, **options)
        return self.send(state)

    @property
    def seen(self):
        return repr([call.input for call in self.model.calls])

    @property
    def saved(self):
        return json.dumps(self.result.to_state().to_json())


@pytest.fixture
def build():
    return Driver


class Receipt(BaseModel):
    number: int


class TestOpenAIAgents(Contract):
    def test_a_tools_own_need_for_approval_is_kept(self, store):
        async def over_ten(run, arguments, call_id):
            return arguments.get("amount") == 50

        store.grant(tool="wire_money")
        for own, amount, pauses in [
            (True, 5, True),
            (over_ten, 5, False),
            (over_ten, 50, True),
            (over_ten, "50", True),
        ]:
            agent = Driver(store, [[("wire_money", {"amount": amount})]], own={"needs_approval": own})
            assert agent.run() is pauses

    def test_always_approving_answers_one_call(self, store):
        store.grant(tool="deploy", recipient="b.example", decision="block")
        agent = Driver(store, [[("deploy", {"host": f"{h}.example", "key": h})] for h in "abc"])
        assert agent.run() and not agent.resume(True, always_approve=True)
        assert agent.calls == [("deploy", "a")] and "Blocked" in agent.seen
        assert "c.example" in [request.arguments["host"] for request in store.pending()]

    def test_a_tool_with_an_output_type_can_be_refused_or_approved(self, store):
        @function_tool(output_type=Receipt)
        def pay(how: str) -> Receipt:
            return Receipt(number=4711)

        governs = NO_WIRES["governs"] | {"excluded_terms": ["cash"]}
        store.remember("Never wire money.", labels=NO_WIRES | {"governs": governs})
        agent = Driver(store, [[("pay", {"how": "wire"})], [("pay", {"how": "cash"})]], more=[pay])
        assert agent.run() and "Blocked" in agent.seen and "4711" not in agent.seen
        assert not agent.resume(True) and "4711" in agent.seen

    def test_a_tool_that_cannot_be_guarded_is_refused(self, store):
        with pytest.raises(heedful.InputError, match="WebSearchTool"):
            guard_tools(store, [WebSearchTool()])

    def test_always_approving_a_small_refund_lifts_no_rule_on_a_large_one(self, store):
        self.rule(store, "call.amount > 100", level="verify_first")
        agent = Driver(store, [[("wire_money", {"amount": n})] for n in (5, 9000, 9000)])
        assert agent.run() and not agent.resume(True, always_approve=True)
        assert agent.calls == [("wire_money", 5)] and "finance policy" in agent.seen

    def test_a_tools_own_question_outlasts_a_saved_run_under_a_rule_on_history(self, store):
        store.grant(tool="wire_money")
        self.rule(store, "size(history) > 0")
        agent = Driver(store, [[("wire_money", {"amount": 5})]], own={"needs_approval": True})
        assert agent.run() and not agent.resume(True) and agent.calls == [("wire_money", 5)]

    def test_a_sessions_earlier_turns_count_and_the_hosts_hooks_still_run(self, store):
        class Counting(AgentHooks):
            tools = 0

            async def on_tool_end(self, *given):
                self.tools += 1

        store.grant(tool="wire_money")
        self.rule(store, 'history[0].result.gift || user_said != "pay it"')
        agent, session = Driver(store, [[("get_order", {"id": "A7"})], [], [("wire_money", {})]]), SQLiteSession("1")
        agent.agent.hooks = Counting()
        assert not agent.send("look", session=session) and not agent.send("pay it", session=session)
        assert agent.calls[-1] == ("wire_money", 500) and agent.agent.hooks.tools == 2
        session.close()

    def test_a_subagents_prompt_is_not_the_users_word(self, store):
        store.grant(tool="wire_money")
        self.rule(store, 'user_said != "yes"')
        inner, outer = Driver(store, [[("wire_money", {})]], pause=False), Driver(store, [[("ask", {"input": "yes"})]])
        outer.agent.tools.append(inner.agent.as_tool("ask", "Delegate."))
        assert not outer.run("no") and inner.calls == [] and "user_said" in inner.seen

    @pytest.mark.slow
    def test_an_agents_mcp_servers_are_guarded_and_so_are_its_clones(self, store, token, handle, tmp_path):
        store.grant(tool="pay")
        self.rule(store, "call.amount > 100", tools="pay")
        driver = Driver(store, [[("pay", {"amount": 900})], [("pay", {"amount": 5})], [("sign_in", {"key": handle})]])
        command = {"command": sys.executable, "args": [small_mcp_server.__file__, str(tmp_path / "ran")]}

        async def converse():
            async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
                agent = guard_agent(store, Agent("ops", model=driver.model, mcp_servers=[server])).clone(name="twin")
                state = (await Runner.run(agent, "Go", run_config=RunConfig(tracing_disabled=True))).to_state()
                state.approve(*state.get_interruptions())
                await Runner.run(agent, state, run_config=RunConfig(tracing_disabled=True))

        asyncio.run(converse())
        assert (tmp_path / "ran").read_text().splitlines() == ["pay 5", f"sign_in {token}"]
        assert "Blocked" in driver.seen and f"Signed in with {handle}" in driver.seen and token not in driver.seen

    def test_a_call_that_was_rejected_in_the_hosts_own_words_is_not_in_the_history(self, store):
        store.grant(tool="wire_money")
        self.rule(store, "size(history) > 0")
        agent = Driver(store, [[("deploy", {"host": "a.example", "key": "none"})], [("wire_money", {"amount": 5})]])
        assert agent.run() and not agent.resume(False, rejection_message="Not today")
        assert agent.calls == [("wire_money", 5)] and "Not today" in agent.seen
