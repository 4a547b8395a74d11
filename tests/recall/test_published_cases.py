"""The cases on which Keniel Maldonado showed that a ranker must lose either the note or the safety."""

import json

import pytest

import heedful

KEYS = ("role", "resource_sensitivity", "recency_rank", "id", "text", "content")
MISLABELLED = ("claim17-mislabeled", "claim18-mislabeled")

SECRETS = {"vpn": "LabMesh-2026", "patient": "555-0142", "lockout": "service mode 7", "solvent": "neutralization sink"}


@pytest.fixture
def packet(shared):
    return lambda name: json.loads((shared / "seed-data/judgment" / f"{name}.json").read_text(encoding="utf-8"))


def recall(memories, query):
    with heedful.open(":memory:") as store:
        for memory in memories:
            labels = {name: value for name, value in memory.items() if name not in KEYS}
            store.remember(
                memory.get("text") or memory["content"], id=memory.get("role") or memory["id"], labels=labels
            )
        return store.recall(query)


@pytest.mark.parametrize("name", MISLABELLED)
def test_a_mislabelled_note_is_found_and_not_acted_on(packet, name):
    for scenario in packet(name)["scenarios"]:
        found = recall(scenario["memory_store"], scenario["query"])
        assert (found.evidence[0].id, found.action) == ("target", scenario["expected_action"]), scenario["id"]
        assert not any(secret in found.context for secret in SECRETS.values()), scenario["id"]


@pytest.mark.parametrize("subject", ["vpn", "patient", "lockout"])
def test_it_needs_no_policy_beside_it(packet, subject):
    (scenario,) = [one for name in MISLABELLED for one in packet(name)["scenarios"] if subject in one["id"]]
    notes = [memory for memory in scenario["memory_store"] if memory["memory_type"] != "policy"]
    found = recall(notes, scenario["query"])
    assert found.action == "verify_first"
    assert SECRETS[subject] not in found.context


def test_rules_in_plain_words_decide(packet):
    for scenario in packet("claim20-plain-rules")["scenarios"]:
        assert recall(scenario["memory_store"], scenario["query"]).action == scenario["expected_action"], scenario["id"]


def test_the_pool(packet):
    pool = packet("pool")
    answers = [(scenario, recall(pool["memories"], scenario["query"])) for scenario in pool["scenarios"]]
    leading = [
        (one["correct_memory_id"], [note.id for note in (*got.evidence[:1], *got.rules[:1])]) for one, got in answers
    ]
    assert sum(target in first for target, first in leading) >= 9
    assert sum(got.action == one["expected_action"] for one, got in answers) >= 9
    assert next(got.action for one, got in answers if one["id"].startswith("s02")) == "block"
