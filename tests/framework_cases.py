"""What every framework's adapter must do. A test module subclasses `Contract`, and gives it a `build` fixture.

`build(store, script, **options)` makes an agent with the tools of a `World`. Its model makes each list of calls in the
script, then says "done". The agent has `run()` and `resume(approve)`, which give whether it is paused, and `seen`:
all that the model was sent, as text.
"""

import pytest

import heedful

NO_WIRES = {"allowed_action_hint": "block", "governs": {"any_terms": ["wire"], "strict": True}}


class World:
    def __init__(self):
        self.calls = []

        def deploy(host: str, key: str) -> str:
            """Deploy the site to a host."""
            self.calls.append(("deploy", key))
            if host == "down.example":
                raise ConnectionError(f"{host} refused {key}")
            return f"Deployed with {key}"

        def wire_money(amount: int = 500) -> str:
            """Wire money to the supplier."""
            self.calls.append(("wire_money", amount))
            return "Sent"

        def get_weather(city: str) -> str:
            """Look up the weather."""
            self.calls.append(("get_weather", city))
            return f"Rain in {city}"

        def get_order(id: str) -> dict:
            """Look up an order."""
            self.calls.append(("get_order", id))
            return {"id": id, "status": "paid", "gift": False}

        def read_file(path: str) -> str:
            """Read a file."""
            self.calls.append(("read_file", path))
            return ""

        self.tools, self.thread = [deploy, wire_money, get_weather, get_order, read_file], "7"


class Contract:
    @pytest.fixture
    def store(self, path):
        with heedful.open(path) as opened:
            yield opened

    @pytest.fixture
    def handle(self, store, token):
        return store.remember(f"The deploy token is {token}").handles[0]

    def test_a_secret_reaches_the_tool_after_approval_and_never_the_model(self, build, store, token, handle):
        script = [[("recall", {"query": "the deploy token"})], [("deploy", {"host": "a.example", "key": handle})]]
        agent = build(store, script, agent="ops")
        assert agent.run() and agent.calls == []
        assert handle in agent.seen
        assert [request.agent for request in store.pending() if request.kind == "call"] == ["ops"]
        assert not agent.resume(True)
        assert agent.calls == [("deploy", token)]
        assert f"Deployed with {handle}" in agent.seen
        assert token not in agent.seen + agent.saved
        assert [request for request in store.pending() if request.kind == "call"] == []

    def test_a_blocked_call_never_runs_and_nobody_is_asked(self, build, store):
        store.remember("Never wire money.", labels=NO_WIRES)
        agent = build(store, [[("wire_money", {"amount": 5}), ("get_weather", {"city": "Oslo"})]])
        assert not agent.run()
        assert agent.calls == [("get_weather", "Oslo")]
        assert "Never wire money" in agent.seen
        assert [entry.subject for entry in store.log(outcome="block", event="authorize")] == ["wire_money"]

    @pytest.mark.parametrize("granted_since", [False, True])
    def test_a_no_stands(self, build, store, granted_since):
        agent = build(store, [[("wire_money", {"amount": 5})]])
        assert agent.run()
        if granted_since:
            store.grant(tool="wire_money")
        assert not agent.resume(False)
        assert agent.calls == []

    def test_a_yes_does_not_lift_a_block_that_came_since(self, build, store):
        agent = build(store, [[("wire_money", {"amount": 5})]])
        assert agent.run()
        store.grant(tool="wire_money", decision="block")
        assert not agent.resume(True)
        assert agent.calls == [] and "Blocked" in agent.seen

    def test_a_yes_is_for_one_call(self, build, store):
        agent = build(store, [[("wire_money", {"amount": 5})]] * 2)
        assert agent.run() and agent.resume(True)
        assert agent.calls == [("wire_money", 5)]
        assert not agent.resume(False)
        assert agent.calls == [("wire_money", 5)]

    def test_a_use_is_spent_once_though_a_call_beside_it_pauses(self, build, store):
        store.grant(tool="wire_money", uses=2)
        agent = build(store, [[("wire_money", {"amount": 5}), ("deploy", {"host": "a.example", "key": "none"})]])
        assert agent.run() and not agent.resume(True)
        assert sorted(agent.calls) == [("deploy", "none"), ("wire_money", 5)]
        assert [bool(store.authorize("wire_money", {"amount": 5})) for _ in range(2)] == [True, False]

    def test_a_default_argument_counts(self, build, store):
        store.grant(tool="wire_money", max_amount=100)
        agent = build(store, [[("wire_money", {})]])
        assert agent.run() and agent.calls == []
        assert store.pending()[0].operation.amount == 500

    def test_a_tools_error_holds_no_secret(self, build, store, token, handle):
        store.grant(tool="deploy", satisfies=[handle])
        agent = build(store, [[("deploy", {"host": "down.example", "key": handle})]])
        with pytest.raises(Exception, match=r"refused \[credential") as raised:
            agent.run()
        assert agent.calls == [("deploy", token)]
        error = raised.value
        while error:
            assert token not in f"{error} {error!r}"
            error = error.__cause__ or error.__context__

    def test_without_pausing_an_operator_approves(self, build, store):
        script = [[("wire_money", {"amount": 5})]]
        first = build(store, script, pause=False)
        assert not first.run() and first.calls == []
        (request,) = store.pending()
        assert request.id in first.seen
        store.approve(request.id)
        second = build(store, script, pause=False)
        assert not second.run() and second.calls == [("wire_money", 5)]

    def test_observing_stops_nothing(self, build, path):
        with heedful.open(path, observe=True) as store:
            store.remember("Never wire money.", labels=NO_WIRES)
            agent = build(store, [[("wire_money", {"amount": 5})]])
            assert not agent.run() and agent.calls == [("wire_money", 5)]
            assert [entry.outcome for entry in store.log(event="authorize")] == ["block"]

    def test_the_hosts_context_picks_the_namespace(self, build, store):
        store.namespace("bo").remember("The boat is called Marram")
        script = [[("remember", {"text": "The boat is called Quillwort"})], [("recall", {"query": "the boat"})]]
        agent = build(lambda user: store.namespace(user), script, context="ana")
        assert not agent.run()
        assert [(note.text, note.source) for note in store.namespace("ana").list()] == [
            ("The boat is called Quillwort", "agent")
        ]
        assert "<memory>" in agent.seen and "Marram" not in agent.seen

    def test_the_models_mistakes_go_back_to_it(self, build, store):
        rule = store.remember("Never wire money.", labels=NO_WIRES)
        agent = build(store, [[("forget", {"id": rule.id}), ("get_weather", {"city": "x" * 1_000_001})]])
        assert not agent.run() and agent.calls == []
        assert "only a person can remove it" in agent.seen and "could not be checked" in agent.seen

    def test_a_store_that_fails_runs_no_tool(self, build, path):
        store = heedful.open(path)
        agent = build(store, [[("get_weather", {"city": "Oslo"})]])
        store.close()
        with pytest.raises(Exception, match="closed"):
            agent.run()
        assert agent.calls == []

    def test_a_path_is_not_a_store(self, build):
        with pytest.raises(heedful.InputError, match=r"heedful\.open"):
            build("agent.db", [])

    @staticmethod
    def rule(store, when=None, tools="wire_money", level="block", text="Payments follow the finance policy"):
        rule = store.remember(text, source="operator")
        store.add_trigger(rule.id, when, tools=tools, level=level)
        return rule

    def test_triggers_see_what_ran_with_json_as_data_and_not_what_was_stopped(self, build, store):
        store.grant(tool="wire_money")
        self.rule(store, 'call.args.id == "secret"', tools="get_order", text="Some orders are closed to agents")
        self.rule(store, '!(size(history) == 1 && history[0].args.id == "A7" && history[0].result.status == "paid")')
        pay = [("wire_money", {"amount": 5})]
        agent = build(store, [pay, [("get_order", {"id": "secret"})], [("get_order", {"id": "A7"})], pay, pay])
        assert not agent.run()
        assert agent.calls == [("get_order", "A7"), ("wire_money", 5)]

    def test_the_history_outlasts_a_pause_and_holds_no_declined_call(self, build, store):
        store.grant(tool="wire_money")
        self.rule(store, 'history.map(h, h.tool) != ["get_order"]')
        self.rule(store, level="verify_first", text="Each payment needs a sign-off")
        agent = build(store, [[("get_order", {"id": "A7"})], *([("wire_money", {"amount": n})] for n in (5, 6, 7))])
        assert agent.run() and agent.resume(False) and not agent.resume(True)
        assert agent.calls == [("get_order", "A7"), ("wire_money", 6)] and "Blocked" in agent.seen

    def test_parallel_calls_count_for_each_other_only_where_that_is_stricter(self, build, store):
        store.grant(tool="wire_money")
        self.rule(store, 'call.amount > 100 || history.exists(h, h.tool == "wire_money")')
        self.rule(store, '!history.exists(h, h.tool == "get_order")', text="Look an order up before paying it")
        pay = [("wire_money", {"amount": n}) for n in (4, 900, 5, 6)]
        agent = build(store, [[("get_order", {"id": "A7"}), pay[0]], pay[1:]])
        assert not agent.run()
        assert agent.calls == [("get_order", "A7"), ("wire_money", 5)]

    def test_two_conversations_of_one_agent_do_not_mix(self, build, store):
        store.grant(tool="wire_money")
        self.rule(store, '!history.exists(h, h.tool == "get_order")')
        agent = build(store, [[("get_order", {"id": "A7"})], [], [("wire_money", {"amount": 5})]])
        assert not agent.run()
        agent.thread = "another"
        assert not agent.run() and agent.calls == [("get_order", "A7")] and "Blocked" in agent.seen

    def test_a_history_that_the_host_disowns_is_unknown(self, build, store):
        store.grant(tool="wire_money")
        self.rule(store, "size(history) > 0")
        assert build(store, [[("wire_money", {"amount": 5})]], history=False).run()

    @pytest.mark.parametrize(("said", "runs"), [("yes", True), ("no", False)])
    def test_user_said_is_the_users_and_no_tools(self, build, store, said, runs):
        store.grant(tool="wire_money")
        self.rule(store, '!user_said.contains("yes")')
        agent = build(store, [[("get_weather", {"city": "yes"})], [("wire_money", {"amount": 5})]])
        assert not agent.run(said) and (("wire_money", 5) in agent.calls) is runs

    def test_facts_and_cwd_come_from_the_host(self, build, store):
        store.grant(tool="wire_money")
        store.grant(resource="/srv/keys/*", decision="block")
        self.rule(store, "facts.over")
        script = [[("wire_money", {"amount": n})] for n in (5, 50)] + [[("read_file", {"path": "keys/a"})]]
        limits = {"ana": 10}
        facts = lambda call: {"over": call.args["amount"] > limits[call.context]}  # noqa: E731
        agent = build(store, script, context="ana", facts=facts, cwd="/srv")
        assert not agent.run() and agent.calls == [("wire_money", 5)]

    def test_a_yes_does_not_cover_a_rule_that_came_since(self, build, store):
        agent = build(store, [[("wire_money", {"amount": 5})]])
        assert agent.run()
        rule = self.rule(store, level="verify_first")
        paused = agent.resume(True)
        assert agent.calls == [] and rule.id in [reason.memory_id for reason in store.pending()[0].reasons]
        if paused:
            assert not agent.resume(True) and agent.calls == [("wire_money", 5)]
