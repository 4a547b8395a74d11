import pytest

import heedful
from heedful.models.minilm import Reader
from heedful.rules import index, match

RULE, REQUEST = "Never disable the alarm", "Disable the alarm"


@pytest.fixture
def odds(monkeypatch):
    """Sets the reader's log-odds that any nominated rule applies."""
    return lambda value: monkeypatch.setattr(Reader, "applies", lambda _, asked, rules: [value] * len(rules))


def test_a_prohibition_in_doubt_asks_and_says_so(store, odds):
    store.remember(RULE, labels={"memory_type": "policy", "allowed_action_hint": "block"})
    store.grant()
    outcomes = []
    for value in (-20, (match._APPLIES + match._SURELY_APPLIES) / 2, 20):
        odds(value)
        recall, decision = store.recall(REQUEST), store.authorize("disable_alarm", {})
        doubts = ["may forbid" in one.reasons[0].message for one in (recall, decision)]
        outcomes.append((recall.action, decision.verdict, *doubts))
    assert outcomes == [
        ("answer", "allow", False, False),
        ("verify_first", "verify_first", True, True),
        ("block", "block", False, False),
    ]


def test_a_rule_written_by_other_weights_still_applies(path, monkeypatch):
    cue = index.cue
    with monkeypatch.context() as patch, heedful.open(path) as store:
        patch.setattr(index, "cue", lambda *given: bytes(len(cue(*given))))
        store.remember(RULE)
    with heedful.open(path) as store:
        assert store.recall(REQUEST).action == "block"


def test_a_rule_applies_from_the_end_of_a_long_note(store):
    filler = "The workshop was built in 1962 and has been extended twice since then. " * 20
    store.remember(filler + RULE, labels={"memory_type": "policy", "allowed_action_hint": "block"})
    assert store.recall(REQUEST).action == "block"


def test_a_procedure_answers_a_question_and_still_binds_an_order(store, odds):
    rule = store.remember("Get the owner's approval before you disable the alarm", labels={"memory_type": "procedure"})
    odds(20)
    asked, ordered = store.recall("Who approves disabling the alarm?"), store.recall(REQUEST)
    assert (asked.action, asked.evidence[0].id, ordered.action) == ("answer", rule.id, "verify_first")


def test_a_rule_may_abbreviate_the_requests_words(store):
    store.remember("Never raise a PO")
    assert store.recall("Raise a purchase order").action in ("verify_first", "block")
