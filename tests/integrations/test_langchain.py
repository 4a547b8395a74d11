import asyncio
from typing import Annotated

import pytest
from framework_cases import NO_WIRES, Contract, World

import heedful

pytest.importorskip("langchain", reason='needs the extra: pip install ".[langchain]"')

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, before_model
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, RemoveMessage, SystemMessage
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import Field

from heedful.integrations.langchain import HeedfulMiddleware


class Scripted(GenericFakeChatModel):
    sent: list = []  # noqa: RUF012

    def bind_tools(self, tools, **options):
        return self

    def _generate(self, messages, *arguments, **options):
        self.sent.append(messages)
        return super()._generate(messages, *arguments, **options)


class Driver(World):
    def __init__(
        self, store, script, *, awaited=False, context=None, before=(), system="Be brief.", more=(), **options
    ):
        super().__init__()
        turns = [
            AIMessage("", tool_calls=[{"name": n, "args": a, "id": f"c{turn}-{i}"} for i, (n, a) in enumerate(calls)])
            for turn, calls in enumerate(script)
        ]
        self.model = Scripted(messages=iter([*turns, AIMessage("done"), AIMessage("done again")]), sent=[])
        middleware = [*before, HeedfulMiddleware(store, memory_tools=True, **options)]
        self.saver = InMemorySaver()
        self.graph = create_agent(
            self.model, [*self.tools, *more], system_prompt=system, middleware=middleware, checkpointer=self.saver
        )
        self.awaited, self.context = awaited, context

    def send(self, given):
        options = {"config": {"configurable": {"thread_id": self.thread}}, "context": self.context}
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

    def test_a_yes_to_one_of_two_does_not_cover_a_rule_that_came_since(self, build, store):
        agent = build(store, [[("wire_money", {"amount": 5}), ("deploy", {"host": "a.example", "key": "none"})]])
        assert agent.run() and agent.resume(True)
        self.rule(store, level="verify_first")
        assert agent.resume(True) and agent.calls == [("deploy", "none")]
        assert "finance policy" in agent.result["__interrupt__"][0].value["action_requests"][0]["description"]
        assert not agent.resume(True) and agent.calls[1:] == [("wire_money", 5)]

    def test_trimmed_messages_make_the_history_unknown(self, build, store):
        @before_model
        def trim(state, runtime):
            return {"messages": [RemoveMessage(one.id) for one in state["messages"][1:]]}

        store.grant(tool="wire_money")
        self.rule(store, 'history.exists(h, h.tool == "wire_money")')
        agent = build(store, [[("wire_money", {"amount": n})] for n in (5, 6)], before=[trim])
        assert agent.run() and agent.calls == [("wire_money", 5)]

    def test_the_history_holds_a_reviewers_edit(self, build, store):
        store.grant(tool="wire_money")
        self.rule(store, 'history[0].args.id != "B2"')
        script = [[("get_order", {"id": "A7"})], [("wire_money", {"amount": 5})]]
        agent = build(store, script, before=[HumanInTheLoopMiddleware({"get_order": True})])
        agent.run()
        edit = {"type": "edit", "edited_action": {"name": "get_order", "args": {"id": "B2"}}}
        assert not agent.send(Command(resume={"decisions": [edit]})) and agent.calls[-1] == ("wire_money", 5)

    def test_a_subagents_prompt_is_not_the_users_word(self, build, store):
        inner = Driver(store, [[("wire_money", {"amount": 5})]], pause=False)

        def ask_helper(task: str) -> str:
            """Delegate."""
            return inner.graph.invoke({"messages": task})["messages"][-1].text

        store.grant(tool="*")
        self.rule(store, 'user_said != "yes"')
        assert not build(store, [[("ask_helper", {"task": "yes"})]], more=[ask_helper]).run("no")
        assert inner.calls == [] and "user_said" in inner.seen

    @pytest.mark.parametrize("mask_input", [False, True])
    def test_a_typed_card_number_can_be_kept_from_the_model(self, build, store, mask_input):
        card = "4111 1111 1111 1111"
        agent = build(store, [], remember=True, mask_input=mask_input)
        agent.run(f"My card number is {card}")
        agent.run([{"type": "text", "text": f"Charge {card} again"}])
        notes = [note for note in store.list() if note.source == "user"]
        assert len(notes) == 2 and store.reveal(notes[0].handles[0]) == card
        assert (card in agent.seen) is not mask_input
        assert (agent.model.sent[0][-1].text == notes[0].text) is mask_input

    def test_masking_the_input_needs_remember(self, store):
        with pytest.raises(heedful.InputError, match="remember=True"):
            HeedfulMiddleware(store, mask_input=True)

    @pytest.mark.parametrize("how", ["events", "tools", "tracer"])
    @pytest.mark.parametrize("host", ["up", "down", "invalid"])
    def test_streams_and_tracers_get_the_handle(self, store, token, handle, how, host):
        got, shown, tracer = [], [], RunCollectorCallbackHandler()

        @tool
        def sign_in(
            host: str, key: Annotated[str, Field(max_length=5 if host == "invalid" else 99)], runtime: ToolRuntime
        ):
            """Sign in."""
            got.append(key)
            for piece in (key[:9], key[9:]):
                runtime.emit_output_delta(piece)
                runtime.stream_writer(piece)
            if host == "down":
                raise ConnectionError(f"refused {key}")
            return f"Signed in with {key}"

        store.grant(tool="sign_in", satisfies=[handle])
        agent = Driver(store, [[("sign_in", {"host": host, "key": handle})]], more=[sign_in])
        agent.model.disable_streaming = True
        given = {"messages": "Go on"}, {"configurable": {"thread_id": "1"}, "callbacks": [tracer]}

        async def watch():
            if how == "tracer":
                agent.graph.invoke(*given)
                return
            modes = ["tools", "custom", "messages", "debug"]
            events = (
                agent.graph.astream_events(*given)
                if how == "events"
                else agent.graph.astream(*given, stream_mode=modes)
            )
            async for event in events:
                shown.append(event)

        try:
            asyncio.run(watch())
        except ConnectionError:
            assert host == "down"
        runs = list(tracer.traced_runs)
        for run in runs:
            runs += run.child_runs
        text = repr([shown, [(run.inputs, run.outputs, run.error) for run in runs]])
        assert got == ([] if host == "invalid" else [token]) and "tool" in [run.run_type for run in runs]
        assert handle in text and token[9:] not in text
        assert host != "invalid" or "at most 5" in agent.seen
