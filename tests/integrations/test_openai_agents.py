import asyncio
import json

import pytest
from framework_cases import NO_WIRES, Contract, World

import heedful

pytest.importorskip("agents", reason='needs the extra: pip install ".[openai-agents]"')

from agents import Agent, RunConfig, Runner, RunState, WebSearchTool, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call
from pydantic import BaseModel

from heedful.integrations.openai_agents import guard_tools, memory_tools


class Driver(World):
    def __init__(self, store, script, *, context=None, own=None, more=(), **options):
        super().__init__()
        turns = [
            [function_call(name, arguments, call_id=f"c{turn}-{i}") for i, (name, arguments) in enumerate(calls)]
            for turn, calls in enumerate(script)
        ]
        self.model = ScriptedModel([*turns, [assistant_message("done")]])
        tools = [function_tool(tool, failure_error_function=None, **(own or {})) for tool in self.tools]
        guarded = guard_tools(store, [*tools, *more, *memory_tools(store)], **options)
        self.agent, self.context = Agent("ops", model=self.model, tools=guarded), context

    def send(self, given, **options):
        self.result = asyncio.run(Runner.run(self.agent, given, run_config=RunConfig(tracing_disabled=True), **options))
        return bool(self.result.interruptions)

    def run(self):
        return self.send("Go on", context=self.context)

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
