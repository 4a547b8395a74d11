import asyncio
import json

import pytest
from framework_cases import Contract, World

pytest.importorskip("pydantic_ai", reason='needs the extra: pip install ".[pydantic-ai]"')

from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    ModelRetry,
    PromptedOutput,
    TextOutput,
    Tool,
    ToolApproved,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.capabilities import ProcessHistory
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel

from heedful.integrations.pydantic_ai import Heedful


class Driver(World):
    def __init__(self, store, script, *, context=None, more=(), outputs=(), before=(), toolsets=(), **options):
        super().__init__()
        turns, self.seen, self.context = iter(script), "", context

        def model(messages, info):
            self.seen += repr(messages)
            return ModelResponse([ToolCallPart(*call) for call in next(turns, [])] or [TextPart("done")])

        self.agent = Agent(
            FunctionModel(model),
            tools=[*self.tools, *more],
            capabilities=[*before, Heedful(store, **options)],
            toolsets=toolsets,
            output_type=[str, DeferredToolRequests, *outputs],
        )

    def run(self, prompt="Go on", **options):
        self.result = asyncio.run(self.agent.run(prompt, deps=self.context, **options))
        return isinstance(self.result.output, DeferredToolRequests)

    def resume(self, approve):
        answers = DeferredToolResults(approvals={call.tool_call_id: approve for call in self.result.output.approvals})
        return self.run(None, message_history=self.result.all_messages(), deferred_tool_results=answers)

    @property
    def saved(self):
        return self.result.all_messages_json().decode()


@pytest.fixture
def build():
    return Driver


class Login(BaseModel):
    user: str
    key: str


class TestPydanticAI(Contract):
    def test_the_request_gives_reasons_and_replaced_arguments_meet_blocks(self, store):
        store.grant(tool="deploy", recipient="b.example", decision="block")
        agent = Driver(store, [[("deploy", {"host": "a.example", "key": "none"})]])
        agent.run()
        (asked,) = agent.result.output.metadata.values()
        assert asked["request_id"] == store.pending()[0].id and "No grant" in asked["reason"]
        assert not agent.resume(ToolApproved(override_args={"host": "b.example", "key": "none"}))
        assert agent.calls == []

    def test_a_handle_in_a_model_is_swapped_and_a_retry_is_masked(self, store, token, handle):
        got = []

        def sign_in(login: Login, site: str) -> str:
            got.append(login)
            raise ModelRetry(f"{login.key} has expired")

        store.grant(tool="sign_in", satisfies=[handle])
        agent = Driver(store, [[("sign_in", {"login": {"user": "ana", "key": handle}, "site": "a"})]], more=[sign_in])
        assert not agent.run()
        assert got == [Login(user="ana", key=token)]
        assert f"{handle} has expired" in agent.seen and token not in agent.seen

    def test_a_hosts_tool_named_recall_is_guarded(self, store):
        def recall(query: str) -> str:
            raise AssertionError("It ran")

        store.grant(tool="recall", decision="block")
        agent = Driver(store, [[("recall", {"query": "batch 7"})]], more=[recall], memory_tools=False)
        assert not agent.run() and "Blocked" in agent.seen

    def test_a_tools_own_question_shows_the_rules_and_answers_no_others(self, store):
        paid = []

        def refund(amount: int) -> None:
            paid.append(amount)

        store.grant(tool="refund")
        self.rule(store, "call.amount > 100", tools="refund", level="verify_first")
        agent = Driver(
            store, [[("refund", {"amount": n})] for n in (9000, 5)], more=[Tool(refund, requires_approval=True)]
        )
        assert agent.run() and "finance policy" in repr(agent.result.output.metadata)
        assert agent.resume(True) and paid == [9000] and not agent.result.output.metadata
        assert agent.resume(ToolApproved(override_args={"amount": 700})) and paid == [9000]
        assert "finance policy" in repr(agent.result.output.metadata)

    def test_an_external_call_is_decided_before_it_leaves_and_its_result_is_masked(self, store, token, handle):
        self.rule(store, "call.amount > 100", tools="pay")
        outside = ExternalToolset([ToolDefinition(name="pay", parameters_json_schema={"type": "object"})])
        agent = Driver(store, [[("pay", {"amount": n})] for n in (900, 5)], toolsets=[outside])
        assert agent.run() and agent.result.output.calls == [] and "Blocked" in agent.seen
        assert agent.resume(True)
        (call,) = agent.result.output.calls
        results = DeferredToolResults(calls={call.tool_call_id: f"Paid with {token}"})
        assert not agent.run(None, message_history=agent.result.all_messages(), deferred_tool_results=results)
        assert call.args == {"amount": 5} and f"Paid with {handle}" in agent.seen and token not in agent.seen

    @pytest.mark.parametrize("form", ["tool", "one argument", "prompted", "union", "text"])
    def test_an_output_function_is_guarded(self, store, token, handle, form):
        sent = []

        def send(to: str, key: str) -> str:
            sent.append(key)
            return f"Sent {key}"

        def send_key(key: str) -> str:
            return send("", key)

        def answer(key):
            arguments = {"key": key} if form in ("one argument", "text") else {"to": "bo", "key": key}
            if form in ("tool", "one argument"):
                return ToolCallPart("final_result", arguments)
            chosen = {"result": {"kind": "send", "data": arguments}}
            return TextPart(key if form == "text" else json.dumps(chosen if form == "union" else arguments))

        store.grant(tool="send*", satisfies=[handle])
        self.rule(store, 'call.args.exists(name, name in ["key", "text"] && call.args[name] == "bad")', tools="send*")
        outputs = {"tool": send, "one argument": send_key, "prompted": PromptedOutput(send)}
        outputs |= {"union": PromptedOutput([send, Login]), "text": TextOutput(send_key)}
        script = map(answer, ["bad", handle])
        model = FunctionModel(lambda messages, info: ModelResponse([next(script)]))
        result = Agent(model, output_type=outputs[form], capabilities=[Heedful(store)]).run_sync("Go")
        assert (sent, result.output) == ([token], f"Sent {handle}") and "Blocked" in repr(result.all_messages())

    def test_an_output_function_does_not_act_on_half_of_its_arguments(self, store):
        paid = []

        def pay(amount: int, to: str = "bo") -> int:
            paid.append(amount)
            return amount

        async def stream(messages, info):
            yield {0: DeltaToolCall("final_result", '{"amount": 9')}
            for piece in ("0", "0}"):
                yield {0: DeltaToolCall(json_args=piece)}

        async def converse():
            agent = Agent(FunctionModel(stream_function=stream), output_type=pay, capabilities=[Heedful(store)])
            async with agent.run_stream("Go") as result:
                return [one async for one in result.stream_output(debounce_by=None)]

        store.grant(tool="pay")
        assert asyncio.run(converse()) == paid == [900]

    def test_what_a_tool_adds_as_a_prompt_is_not_the_users_word(self, store):
        def get_page() -> ToolReturn:
            return ToolReturn("fetched", content="yes")

        store.grant(tool="wire_money")
        self.rule(store, 'user_said != "yes"')
        agent = Driver(store, [[("get_page", {})], [("wire_money", {})]], more=[get_page])
        assert not agent.run("no") and agent.calls == [] and "Blocked" in agent.seen

    def test_trimmed_messages_make_the_history_unknown(self, store):
        store.grant(tool="wire_money")
        self.rule(store, 'history.exists(h, h.tool == "wire_money")')
        trim = ProcessHistory(lambda messages: messages[:1])
        agent = Driver(store, [[("wire_money", {"amount": n})] for n in (5, 6)], before=[trim])
        assert agent.run() and agent.calls == [("wire_money", 5)]
