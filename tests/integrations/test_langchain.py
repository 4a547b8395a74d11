import asyncio

import pytest
from framework_cases import NO_WIRES, Contract, World

import heedful

pytest.importorskip("langchain", reason='needs the extra: pip install ".[langchain]"')

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from heedful.integrations.langchain import HeedfulMiddleware


class Scripted(GenericFakeChatModel):
    sent: list = []  # noqa: RUF012

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.sent.append(messages)
        return super()._generate(messages, *arguments, **options)


class Driver(World):
    def __init__(self, store, script, *, awaited=False, context=None, before=(), system="Be brief.", **options):
        super().__init__()
        turns = [
            AIMessage("", tool_calls=[{"name": n, "args": a, "id": f"c{turn}-{i}"} for i, (n, a) in enumerate(calls)])
            for turn, calls in enumerate(script)
        ]
        self.model = Scripted(messages=iter([*turns, AIMessage("done"), AIMessage("done again")]), sent=[])
        middleware = [*before, HeedfulMiddleware(store, memory_tools=True, **options)]
        self.saver = InMemorySaver()
        self.graph = create_agent(
            self.model, self.tools, system_prompt=system, middleware=middleware, checkpointer=self.saver
        )
        self.awaited, self.context = awaited, context

    def send(self, given):
        options = {"config": {"configurable": {"thread_id": "7"}}, "context": self.context}
        if self.awaited:
            self.result = asyncio.run(self.graph.ainvoke(given, **options))
        else:
            self.result = self.graph.invoke(given, **options)
        return "__interrupt__" in self.result

    def run(self, prompt="Go on"):
        return self.send({"messages": [{"role": "user", "content": prompt}]})

    def resume(self, approve):
        return self.send(Command(resume={"decisions": [{"type": "approve" if approve else "reject"}]}))

    @property
    def seen(self):
        return repr(self.model.sent)

    @property
    def saved(self):
        return repr(list(self.saver.list(None)))


@pytest.fixture(params=["sync", "async"])
def build(request):
    return lambda *arguments, **options: Driver(*arguments, awaited=request.param == "async", **options)


class TestLangChain(Contract):
    @pytest.mark.parametrize("system", ["Be brief.", SystemMessage([{"type": "text", "text": "Be brief."}])])
    def test_context_follows_the_system_prompt_and_is_not_saved(self, build, store, token, handle, system):
        agent = build(store, [], system=system)
        agent.run("What is the deploy token?")
        prompt = agent.model.sent[0][0].text
        assert prompt.startswith("Be brief.") and handle in prompt and token not in prompt
        assert handle not in agent.saved

    def test_with_nothing_to_recall_the_prompt_is_untouched(self, build, store):
        agent = build(store, [])
        agent.run("Hello\0" + " " * 30_000)
        assert agent.model.sent[0][0].content == "Be brief."

    def test_it_remembers_each_turn_once(self, build, store, token, caplog):
        agent = build(store, [[("get_weather", {"city": "Oslo"})]], remember=True)
        agent.run(f"My CI token is {token}")
        agent.run("word " * 50_000)
        first, *others = store.list()
        assert (first.source, first.thread) == ("user", "7") and store.reveal(first.handles[0]) == token
        assert [(note.text, note.source) for note in others] == [("done", "agent"), ("done again", "agent")]
        assert "not remembered" in caplog.text

    def test_the_question_gives_reasons_and_a_no_clears_the_request(self, build, store, token, handle):
        agent = build(store, [[("deploy", {"host": "a.example", "key": token})]])
        agent.run()
        (action,) = agent.result["__interrupt__"][0].value["action_requests"]
        assert action["args"] == {"host": "a.example", "key": handle} and "No grant" in action["description"]
        agent.resume(False)
        assert [request for request in store.pending() if request.kind == "call"] == []

    @pytest.mark.parametrize("answer", ["no", True, {"decisions": []}, {"decisions": [{"type": "edit"}]}])
    def test_any_other_answer_is_no_approval(self, build, store, answer):
        agent = build(store, [[("wire_money", {"amount": 5})]])
        assert agent.run() and not agent.send(Command(resume=answer))
        assert agent.calls == []

    @pytest.mark.parametrize("by_id", [False, True])
    def test_two_paused_calls_are_asked_about_in_turn(self, build, store, by_id):
        agent = build(store, [[("wire_money", {"amount": n}) for n in (5, 6, 7)]])
        paused = agent.run()
        assert len(store.pending()) == 3
        while paused:
            (one,) = agent.result["__interrupt__"]
            (action,) = one.value["action_requests"]
            answer = {"decisions": [{"type": "approve" if action["args"]["amount"] == 6 else "reject"}]}
            paused = agent.send(Command(resume={one.id: answer} if by_id else answer))
        assert agent.calls == [("wire_money", 6)] and store.pending() == []

    def test_a_reviewers_edit_is_what_is_decided(self, build, store):
        store.remember("Never wire money.", labels=NO_WIRES)
        review = HumanInTheLoopMiddleware({"get_weather": True})
        agent = build(store, [[("get_weather", {"city": "Oslo"})]], before=[review])
        agent.run()
        edit = {"type": "edit", "edited_action": {"name": "wire_money", "args": {"amount": 5}}}
        assert not agent.send(Command(resume={"decisions": [edit]}))
        assert agent.calls == [] and "Blocked" in agent.seen

    def test_a_no_to_another_middleware_stops_only_its_call(self, build, store):
        script = [[("wire_money", {"amount": 5}), ("get_weather", {"city": "Oslo"})]]
        agent = build(store, script, before=[HumanInTheLoopMiddleware({"wire_money": True})])
        assert agent.run() and not agent.resume(False)
        assert agent.calls == [("get_weather", "Oslo")]

    def test_a_tool_that_does_not_exist_asks_nobody(self, build, store):
        agent = build(heedful.AsyncStore(store), [[("launch", {})]])
        assert not agent.run() and "not a valid tool" in agent.seen
        assert store.pending() == []
