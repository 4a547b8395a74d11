import pytest

import heedful
from heedful.judgment import rules
from heedful.reading import Reader
from heedful.services import rulebook

RULE, REQUEST = "Never disable the alarm", "Disable the alarm"


@pytest.fixture
def odds(monkeypatch):
    """Sets the reader's log-odds that any nominated rule applies."""
    return lambda value: monkeypatch.setattr(Reader, "applies", lambda _, asked, rules: [value] * len(rules))


def test_a_prohibition_in_doubt_asks_and_says_so(store, odds):
    store.remember(RULE, labels={"memory_type": "policy", "allowed_action_hint": "block"})
    store.grant()
    outcomes = []
    for value in (-20, (rules._APPLIES + rules._SURELY_APPLIES) / 2, 20):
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
    entries = rulebook.cues
    with monkeypatch.context() as patch, heedful.open(path) as store:
        patch.setattr(rulebook, "cues", lambda *given: [b"00000000" + bytes(len(one) - 8) for one in entries(*given)])
        store.remember(RULE)
    with heedful.open(path) as store:
        assert store.recall(REQUEST).action == "block"


def test_a_rule_applies_from_the_end_of_a_long_note(store):
    filler = "The workshop was built in 1962 and has been extended twice since then. " * 20
    store.remember(filler + RULE, labels={"memory_type": "policy", "allowed_action_hint": "block"})
    assert store.recall(REQUEST).action == "block"
