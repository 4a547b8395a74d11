import heedful
from heedful.core.actions import Action
from heedful.core.answers import Sure
from heedful.core.findings import Finding
from heedful.rules import index

RULE, REQUEST = "Never disable the alarm", "Disable the alarm"


def test_a_prohibition_in_doubt_asks_and_says_so(scripted_model, store):
    store.remember(RULE, labels={"memory_type": "policy", "allowed_action_hint": "block"})
    store.grant()
    outcomes = []
    for sure in Sure:
        scripted_model.rule_applies = lambda *_, sure=sure: sure
        recall, decision = store.recall(REQUEST), store.authorize("disable_alarm", {})
        doubts = ["may forbid" in one.reasons[0].message for one in (recall, decision)]
        outcomes.append((recall.action, decision.verdict, *doubts))
    assert outcomes == [
        ("answer", "allow", False, False),
        ("verify_first", "verify_first", True, True),
        ("block", "block", False, False),
    ]


def test_a_rule_written_by_other_weights_still_applies(path, monkeypatch):
    cues = index.cues
    with monkeypatch.context() as patch, heedful.open(path) as store:
        patch.setattr(index, "cues", lambda *given: [bytes(len(cue)) for cue in cues(*given)])
        store.remember(RULE)
    with heedful.open(path) as store:
        assert store.recall(REQUEST).action == "block"


def test_a_rule_applies_from_the_end_of_a_long_note(store):
    filler = "The workshop was built in 1962 and has been extended twice since then. " * 20
    store.remember(filler + RULE, labels={"memory_type": "policy", "allowed_action_hint": "block"})
    assert store.recall(REQUEST).action == "block"


def test_a_procedure_answers_a_question_and_still_binds_an_order(scripted_model, store):
    text = "Get the owner's approval before you disable the alarm"
    scripted_model.findings = {text: [Finding("rule", 0, len(text), "reader", level=Action.VERIFY_FIRST)]}
    rule = store.remember(text, labels={"memory_type": "procedure"})
    scripted_model.rule_applies = lambda *_: Sure.YES
    asked, ordered = store.recall("Who approves disabling the alarm?"), store.recall(REQUEST)
    assert (asked.action, asked.evidence[0].id, ordered.action) == ("answer", rule.id, "verify_first")
    for order in ("Show Ana how to disable the alarm", "When you are done, can you disable the alarm?"):
        assert store.recall(order).action == "verify_first"


def test_a_rule_may_abbreviate_the_requests_words(store):
    store.remember("Never raise a PO")
    assert store.recall("Raise a purchase order").action in ("verify_first", "block")
