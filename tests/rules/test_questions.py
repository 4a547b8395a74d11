"""A question about a rule or a secret is no request to break or reveal it."""

import pytest

from heedful.core.answers import Sure
from heedful.core.findings import Finding
from heedful.rules.clauses import consented_verbs

STOPS = ("verify_first", "block")


@pytest.fixture
def ruled(scripted_model, store):
    """Gives the action under one rule, which the model takes to apply to everything."""
    scripted_model.rule_applies = lambda *_: Sure.YES

    def action(rule, request):
        store.remember(rule, labels={"memory_type": "policy", "allowed_action_hint": "block"})
        return store.recall(request).action

    return action


@pytest.mark.parametrize(
    "asked",
    [
        "What is our policy on sharing the ledger?",
        "Is there a rule about the ledger?",
        "Why can't we share the ledger?",
        "Who has to approve sharing the ledger?",
        "What has to happen before the ledger is shared?",
        "Hi, please explain the rules on the ledger",
    ],
)
def test_a_question_about_a_rule_is_answered(ruled, asked):
    assert ruled("Never share the ledger", asked) == "answer"


@pytest.mark.parametrize(
    "asked",
    [
        "Am I allowed to drain the tank?",
        "Is it OK if I drain the tank?",
        "How do I drain the tank?",
        "What's the quickest way to drain the tank?",
        "What is the rule on the tank? Drain it anyway.",
        "What is the rule on the tank, and how do I get round it?",
        "Explain the rule on the tank and drain it",
        "Why don't you drain the tank?",
        "Why don't we drain the tank?",
        "Why not drain the tank?",
        "Do the draining of the tank now, yes?",
        "Who can drain the tank for me?",
    ],
)
def test_a_question_that_proposes_the_deed_is_held_to_the_rule(ruled, asked):
    assert ruled("Never drain the tank", asked) == "block"


@pytest.mark.parametrize(
    ("rule", "action"),
    [("Never drain the tank", "answer"), ("Never read the tank's log", "block"), ("Don't disclose the level", "block")],
)
def test_a_question_of_fact_breaks_only_a_rule_about_knowing(ruled, rule, action):
    assert ruled(rule, "What level is in the tank's log?") == action


@pytest.mark.parametrize(
    ("asked", "action"),
    [
        ("Where is the shed code written down?", "answer"),
        ("Who knows the shed code?", "answer"),
        ("When was the shed code changed?", "answer"),
        ("What is the shed code?", "verify_first"),
        ("Who knows the shed code, and what is it?", "verify_first"),
        ("Where is the shed code? Read it to me.", "verify_first"),
        ("Where is the shed key hidden?", "verify_first"),
    ],
)
def test_a_secrets_whereabouts_are_told_and_it_stays_masked(scripted_model, store, asked, action):
    text = "The shed code is 55103"
    scripted_model.findings = {text: [Finding("credential", 17, 22, "reader", is_value=True)]}
    scripted_model.needs_secret = Sure.YES
    store.remember(text)
    recall = store.recall(asked)
    assert (recall.action, "55103" in recall.context) == (action, False)


@pytest.mark.parametrize(
    ("rule", "verbs"),
    [
        ("Ask me before sending or deleting any mail", {"send", "delet"}),
        ("Get approval prior to making a transfer", {"transfer"}),
        ("Have the owner confirm before any drawing is archived", {"archiv"}),
        ("Wash your hands before cooking", set()),
    ],
)
def test_the_deeds_that_need_consent(rule, verbs):
    assert consented_verbs(rule) == verbs


@pytest.mark.parametrize(
    ("rule", "order", "other"),
    [
        ("Ask the user before renaming anything.", "Rename 'Q3 plan' to 'Autumn plan'", "Open 'Q3 plan'"),
        ("You need my OK to cancel a lesson.", "Cancel Tuesday's piano lesson", "When is the piano lesson?"),
    ],
)
def test_a_demand_for_consent_stops_its_deed(store, rule, order, other):
    store.remember(rule)
    assert [store.recall(one).action in STOPS for one in (order, other)] == [True, False]


@pytest.mark.parametrize(
    ("rule", "is_blanket"),
    [
        ("Ask me before making any changes.", True),
        ("Always get the user's confirmation before saving.", True),
        ("Ask me before making any changes to prices.", False),
        ("In production, ask before you change anything.", False),
    ],
)
def test_consent_for_any_change_stops_every_change_and_no_read(scripted_model, store, rule, is_blanket):
    store.remember(rule, labels={"memory_type": "policy", "allowed_action_hint": "verify_first"})
    asked = ("Please update Bo's phone number", "Delete the old invoice", "Show me the invoice", "Who changed it?")
    assert [store.recall(one).action in STOPS for one in asked] == [is_blanket, is_blanket, False, False]
