import asyncio

import pytest
from framework_cases import Contract, World

pytest.importorskip("pydantic_ai", reason='needs the extra: pip install ".[pydantic-ai]"')

from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelRetry, ToolApproved
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from heedful.integrations.pydantic_ai import Heedful


class Driver(World):
    def __init__(self, store, script, *, context=None, more=(), **options):
        super().__init__()
        turns, self.seen, self.context = iter(script), "", context

        def model(messages, info):
            self.seen += repr(messages)
            return ModelResponse([ToolCallPart(*call) for call in next(turns, [])] or [TextPart("done")])

        self.agent = Agent(
            FunctionModel(model),
            tools=[*self.tools, *more],
            capabilities=[Heedful(store, **options)],
            output_type=[str, DeferredToolRequests],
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
