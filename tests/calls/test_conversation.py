import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import heedful
from heedful.calls import conversation

PENDING = '!history.exists(h, h.tool == "get_order" && h.args.id == call.args.id && h.result.status == "pending")'


class Shop:
    def __init__(self, store, **options):
        self.store, self.cancelled = store, []

        def get_order(id):
            """Look up an order."""
            if id == "gone":
                raise KeyError(id)
            return f'{{"status": "{"pending" if id.startswith("P") else "delivered"}"}}'

        def cancel_order(id):
            self.cancelled.append(id)

        self.get, self.cancel = store.guard(get_order), store.guard(cancel_order, **options)

    def rule(self, when):
        rule = self.store.remember("Only pending orders can be cancelled", source="operator")
        self.store.add_trigger(rule.id, when, tools="cancel_order", level="block")
        return self

    def verdict(self, id):
        try:
            self.cancel(id)
        except heedful.NotAllowedError as stopped:
            return stopped.decision.verdict
        return "allow"


@pytest.fixture
def store():
    with heedful.open(":memory:", unmatched="allow") as opened:
        yield opened


def test_the_history_holds_what_ran_with_json_as_data(store):
    shop = Shop(store).rule(PENDING)
    with heedful.Conversation() as chat:
        assert shop.verdict("P1") == "block"
        shop.get("P1")
        with pytest.raises(KeyError):
            shop.get("gone")
    with chat:
        assert shop.verdict("P1") == "allow"
    assert chat.history == [
        {"tool": "get_order", "args": {"id": "P1"}, "result": {"status": "pending"}},
        {"tool": "get_order", "args": {"id": "gone"}, "error": "KeyError: 'gone'"},
        {"tool": "cancel_order", "args": {"id": "P1"}, "result": None},
    ]


def test_outside_a_conversation_and_in_a_new_thread_the_history_is_unknown(store):
    shop = Shop(store).rule('history.exists(h, h.tool == "cancel_order")')
    assert shop.verdict("P1") == "verify_first"
    with heedful.Conversation(), ThreadPoolExecutor(1) as pool:
        assert pool.submit(shop.verdict, "P1").result() == "verify_first"
    with heedful.Conversation(history=None):
        assert shop.verdict("P1") == "verify_first"
    with heedful.Conversation(history=[{"tool": "cancel_order"}]):
        assert shop.verdict("P1") == "block"


def test_threads_do_not_mix(store):
    shop, together = Shop(store).rule(PENDING), threading.Barrier(4)

    def converse(number):
        with heedful.Conversation():
            shop.get(f"P{number}")
            together.wait(30)
            return [shop.verdict(f"P{other}") == "allow" for other in range(4)].index(True)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(converse, range(4))) == [0, 1, 2, 3]
    assert sorted(shop.cancelled) == ["P0", "P1", "P2", "P3"]


def test_tasks_do_not_mix_and_parallel_calls_see_each_other(store):
    rule = store.remember("One refund in a conversation", source="operator")
    store.add_trigger(rule.id, 'history.exists(h, h.tool == "refund")', tools="refund", level="block")

    @store.guard
    async def refund(order):
        await asyncio.sleep(0.1)
        return "done"

    async def converse():
        with heedful.Conversation():
            return (await asyncio.gather(refund("a"), refund("b"), return_exceptions=True)).count("done")

    async def main():
        return await asyncio.gather(converse(), converse())

    assert asyncio.run(main()) == [1, 1]


def test_a_call_that_still_runs_meets_no_condition(store):
    shop = Shop(store).rule('!history.exists(h, h.tool == "check_stock")')
    check_stock = store.guard(lambda: shop.verdict("P1"), name="check_stock")
    with heedful.Conversation():
        assert (check_stock(), shop.verdict("P1")) == ("block", "allow")


def test_past_its_limit_a_history_is_unknown(store, monkeypatch):
    monkeypatch.setattr(conversation, "MAX_HISTORY", 2)
    shop = Shop(store).rule(PENDING)
    with heedful.Conversation() as chat:
        for _ in range(3):
            shop.get("P1")
        assert chat.history is None and shop.verdict("P1") == "verify_first"


def test_a_result_is_kept_masked_and_as_it_was(store, token):
    handle, rows = store.remember(f"The deploy token is {token}").handles[0], [{"n": 1}]
    with heedful.Conversation() as chat:
        store.guard(lambda: rows, name="list_rows")()
        store.guard(lambda key: key, name="get_echo", satisfied=[handle])(handle)
    rows[0]["n"] = 2
    assert [(one["args"], one["result"]) for one in chat.history] == [({}, [{"n": 1}]), ({"key": handle}, handle)]


def test_what_the_user_said_and_the_hosts_facts(store):
    orders = {"P1": {"status": "pending"}, "D1": {"status": "delivered"}}
    shop = Shop(store, facts=lambda call: {"order": orders[call.args["id"]]})
    shop.rule('facts.order.status != "pending" || !facts.verified || user_said != "yes"')
    with heedful.Conversation(facts={"verified": True}) as chat:
        assert shop.verdict("P1") == "verify_first"
        chat.user_said = "yes"
        assert [shop.verdict(id) for id in ("P1", "D1", "invented")] == ["allow", "block", "verify_first"]


def test_a_yes_does_not_cover_a_rule_that_came_while_the_person_was_asked(store):
    def check(text):
        store.add_trigger(store.remember(text, source="operator").id, tools="cancel_order", level="verify_first")
        return True

    check("Cancelling needs the manager's sign-off")
    shop = Shop(store, ask=lambda decision: check("Cancelling needs the warehouse's sign-off"))
    assert shop.verdict("P1") == "verify_first" and len(store.pending()[0].reasons) == 2


@pytest.mark.parametrize("wrong", [{"facts": [1]}, {"facts": asyncio.sleep}, {"user_said": 5}, {"history": ["a"]}])
def test_a_wrong_value_is_refused_at_once(wrong):
    with pytest.raises(heedful.InputError, match=next(iter(wrong))):
        heedful.Conversation(**wrong)


def test_a_handle_in_the_history_equals_the_same_handle_in_the_call(store, token):
    handle = store.remember(f"The deploy token is {token}").handles[0]
    rule = store.remember("Check a key before you use it", source="operator")
    store.add_trigger(rule.id, "!history.exists(h, h.args.key == call.args.key)", tools="deploy", level="block")
    check, deploy = (store.guard(lambda key: "ok", name=name, satisfied=[handle]) for name in ("check_key", "deploy"))
    with heedful.Conversation():
        assert (check(handle), deploy(handle)) == ("ok", "ok")
