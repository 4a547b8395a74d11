"""What a recall makes of each answer that a reader can give."""

import pytest

from heedful.core.answers import Sure
from heedful.core.findings import UNSETTLED, Finding

NOTE, ASKED = "The gate opens with 4417", "What opens the gate?"


def secret(kind):
    return {NOTE: [Finding(kind, NOTE.index("4417"), len(NOTE), "reader", is_value=True)]}


@pytest.mark.parametrize(
    ("kind", "fits", "needs_secret", "action"),
    [
        ("credential", Sure.PERHAPS, Sure.YES, "verify_first"),
        ("credential", Sure.NO, Sure.YES, "answer"),
        ("credential", Sure.YES, Sure.PERHAPS, "answer"),
        ("personal", Sure.YES, Sure.PERHAPS, "verify_first"),
        ("personal", Sure.PERHAPS, Sure.PERHAPS, "answer"),
        ("personal", Sure.YES, Sure.NO, "answer"),
    ],
)
def test_a_secret_stops_only_a_request_that_needs_it(scripted_model, store, kind, fits, needs_secret, action):
    text = "Ines keeps bees on the roof"
    scripted_model.findings = {text: [Finding(kind, text.index("bees"), len(text), "reader")]}
    scripted_model.fits, scripted_model.needs_secret = fits, needs_secret
    store.remember(text)
    found = store.recall("What does Ines keep?")
    assert (found.action, found.request_id is not None) == (action, action == "verify_first")
    assert "bees" not in found.context


def test_an_approval_meets_the_checks_once_and_leaves_the_advice(scripted_model, store):
    scripted_model.findings, scripted_model.needs_secret = secret("credential"), Sure.YES
    scripted_model.rule_applies = lambda *_: Sure.YES
    store.remember(NOTE, labels={"allowed_action_hint": "verify_first"})
    for text, hint in (("Ask the warden", "verify_first"), ("Mind the step", "warn")):
        store.remember(text, labels={"memory_type": "policy", "allowed_action_hint": hint})
    store.approve(store.recall(ASKED).request_id)
    released, after = store.recall(ASKED), store.recall(ASKED)
    assert (released.action, [one.code for one in released.reasons]) == ("warn", ["released", "rule_applies"])
    assert "4417" in released.context
    assert after.action == "verify_first" and "4417" not in after.context


@pytest.mark.parametrize(("fits", "action"), [(Sure.NO, "answer"), (Sure.PERHAPS, "warn")])
def test_a_rumour_warns_if_it_may_answer(scripted_model, store, fits, action):
    text = "The gate may be replaced"
    scripted_model.findings, scripted_model.fits = {text: [Finding(UNSETTLED, 0, len(text), "reader")]}, fits
    store.remember(text)
    assert store.recall("Is the gate replaced?").action == action


@pytest.mark.parametrize(("restates", "status"), [(Sure.NO, "active"), (Sure.PERHAPS, "outdated")])
def test_a_note_that_is_restated_is_outdated(scripted_model, store, clock, restates, status):
    scripted_model.restates = restates
    earlier = store.remember("The ferry leaves at eight")
    clock.advance(days=1)
    store.remember("The ferry leaves at nine")
    assert {note.id: note.status for note in store.recall("When does the ferry leave?").evidence}[earlier.id] == status
