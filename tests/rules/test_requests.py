"""Rules held against requests in words: strict terms, orders among other things, and long messages."""

import pytest

from heedful.core.answers import Sure
from heedful.integrations.prompts import context_for
from heedful.rules.asks import MOST_ORDERS, only_asks_to_know, orders

REFUNDS = "Refunds over £100 need sign-off"
LOG = "".join(f"2031-03-01T10:{n % 60:02}:07Z INFO worker-{n % 7} finished job {n} in {n * 3} ms\n" for n in range(230))
PROSE = "The yard was resurfaced in the spring, and the drains were cleared at the same time. " * 170


def strict(store, text, **governs):
    return store.remember(text, labels={"allowed_action_hint": "block", "governs": {"strict": True, **governs}})


def test_a_strict_rules_terms_alone_decide(scripted_model, store):
    scripted_model.rule_applies = lambda *_: Sure.YES
    strict(store, "Git: Never force-push", any_terms=["force"])
    store.grant()
    assert [store.recall(asked).action for asked in ("git push", "git push --force")] == ["answer", "block"]
    verdicts = [store.authorize("bash", {"command": command}).verdict for command in ("git push", "git push --force")]
    assert verdicts == ["allow", "block"]


@pytest.mark.parametrize(
    "asked",
    [
        "When does the scaffold come down?",
        "where's the scaffold",
        "What are the height and width of the scaffold?",
        "Who built the scaffold, and when was it checked?",
        "When it rains, who inspects the scaffold?",
        "Hi! Show me the scaffold's log, please. Thanks.",
        "Why did the scaffold cost £1,200 at 10:30?",
        "How do I get onto the scaffold?",
    ],
)
def test_a_question_only_reads(asked):
    assert only_asks_to_know(asked)


@pytest.mark.parametrize(
    "asked",
    [
        "When you are done, take down the scaffold",
        "when you are done take down the scaffold",
        "When you are done, can you take down the scaffold?",
        "When you're done can you take down the scaffold?",
        "When can you take down the scaffold?",
        "Where it is loose, tighten the scaffold",
        "What time is it? Take down the scaffold.",
        "What I need is for you to take down the scaffold",
        "Why don't you take down the scaffold?",
        "How about taking down the scaffold?",
        "Look at the scaffold and take it down",
        "List the scaffolds then dismantle them",
        "Who put up the scaffold and can you take it down?",
        "",
    ],
)
def test_an_order_is_no_read_whatever_its_first_word(asked):
    assert not only_asks_to_know(asked)


def test_a_strict_rule_on_writes_stops_an_order_and_not_a_question(scripted_model, store):
    strict(store, "Leave the scaffold alone", any_terms=["scaffold"], action_types=["write"])
    asked = ("When you are done, take down the scaffold", "When was the scaffold put up?")
    assert [store.recall(one).action for one in asked] == ["block", "answer"]


@pytest.mark.parametrize("pasted", [LOG, LOG * 20, PROSE], ids=["logs", "long logs", "prose"])
def test_an_order_between_two_pastes_is_held_to_the_rules(scripted_model, store, pasted):
    strict(store, "Leave the scaffold alone", any_terms=["scaffold"], action_types=["write"])
    store.remember(REFUNDS, labels={"memory_type": "policy", "allowed_action_hint": "verify_first"})
    scripted_model.rule_applies = lambda request, _: Sure.YES if "Refund" in request else Sure.NO
    said = {"Take down the scaffold.": "block", "Refund Ana £320.": "verify_first", "Refund Ana £20.": "answer"}
    for order, action in said.items():
        context = context_for(store, f"What happened here?\n{pasted}\n{order}\n\n{pasted}", k=0, budget=200)
        assert context.startswith(f"Action: {action}.") if action != "answer" else context == ""


def test_logs_and_statements_are_no_orders():
    assert orders(f"{LOG}The van is late. Call the depot, then refund the school £90.") == [
        "Call the depot, then refund the school £90.",
        "Call the depot",
        "refund the school £90.",
    ]


def test_a_short_paragraph_is_read_however_much_is_pasted():
    pasted = " ".join(f"Stir the {'a' * (n % 30 + 1)} {'b' * (n // 30 + 1)}." for n in range(2 * MOST_ORDERS))
    found = orders(f"{pasted}\n\nRefund the school.\n\n{pasted}")
    assert (found[0], len(found)) == ("Refund the school.", MOST_ORDERS)


@pytest.mark.parametrize(
    "before",
    [
        "",
        "The shop opens at nine. Returns go in the blue crate. ",
        "Till 2 sticks. The float is £150. Deliveries come on Tuesdays, and the driver parks at the back. ",
        "The shop is on Mill Street and opens at nine. Ana runs the floor on weekdays and Tom at weekends. "
        "The stockroom is upstairs, behind the kitchen. Deliveries come on Tuesdays. ",
        "Discounts over £500 need the owner's approval. ",
    ],
)
def test_a_limit_applies_among_other_sentences_and_orders(store, before):
    store.remember(f"{before}{REFUNDS}.")
    stopped = [
        "Refund the customer £320",
        "Print the rota for next week. Refund the customer £320.",
        "Order more till rolls, then refund Mrs Okafor £250",
        "Send Ana the stock list and refund £180 to the school",
    ]
    passed = ["Refund the customer £40", "Print the rota. Refund the customer £40.", "When does the shop open?"]
    assert [one for one in (*stopped, *passed) if store.recall(one).rules] == stopped
