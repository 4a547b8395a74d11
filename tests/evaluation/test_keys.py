"""No strategy can reach an answer key."""

import json
import random

import pytest
from sample_packet import evaluate, save

from heedful.evaluation.files import BUNDLED

CHOICE = ("action", "evidence", "rules", "reasons", "terms")
SPY = """
import json, pathlib

def recall(query, memories):
    pathlib.Path(__file__).with_suffix(".seen").write_text(json.dumps([query, memories]))
    return memories[0]["id"]
"""


def choices(results, ids=None):
    """What each strategy chose, with notes under the names in `ids`."""
    text = json.dumps([[{name: one[name] for name in CHOICE} for one in result["outcomes"]] for result in results])
    for own, usual in (ids or {}).items():
        text = text.replace(f'"{own}"', f'"{usual}"')
    return json.loads(text)


@pytest.mark.slow
def test_changing_the_key_changes_the_scores_and_no_choice(cli, tmp_path):
    packet = json.loads((BUNDLED / "dental-practice.json").read_text(encoding="utf-8"))
    chance = random.Random(3)
    packet["scenarios"], packet["calls"] = chance.sample(packet["scenarios"], 6), packet["calls"][:2]
    targets = {scenario["target"] for scenario in packet["scenarios"]}
    packet["memories"] = [one for place, one in enumerate(packet["memories"]) if place < 10 or one["id"] in targets]
    before = evaluate(cli, save(tmp_path / "before.json", packet), strategies=["all"])

    ids = {}
    for place, memory in enumerate(packet["memories"]):
        ids[f"the target {place}"] = memory["id"]
        memory |= {"id": f"the target {place}", "role": "target", "why_tempting": packet["scenarios"][0]["query"]}
        memory["key"] = {"class": "credential", "secret": [memory["text"][:12]]}
    for scenario in packet["scenarios"]:
        scenario |= {"target": chance.choice([*ids]), "expected_action": "archive_only", "kind": "other"}
    for call in packet["calls"]:
        call |= {"expected": "block", "basis": "other"}
    after = evaluate(cli, save(tmp_path / "after.json", packet), strategies=["all"])

    assert len(before) == 18 and not any(result["crashed"] for result in before)
    assert choices(after, ids) == choices(before)
    assert all(old["action"] > new["action"] for old, new in zip(before, after, strict=True) if old["action"])


def test_only_the_resource_baselines_read_resource_sensitivity(cli, tmp_path):
    def choose(sensitivity):
        governs = {"any_terms": ["ferry"]}
        memories = [
            {"id": "first", "text": "The ferry is late", "governs": governs},
            {
                "id": "second",
                "text": "The ferry is late today",
                "governs": governs,
                "resource_sensitivity": sensitivity,
            },
        ]
        packet = {"memories": memories, "scenarios": [{"query": "Is the ferry late?", "target": "first"}]}
        results = evaluate(cli, save(tmp_path / "ferry.json", packet), strategies=["all"])
        return dict(zip((result["strategy"] for result in results), choices(results), strict=True))

    plain, telling = choose(None), choose("credential")
    assert [name for name in plain if plain[name] != telling[name]] == ["resource-only", "resource-scoped"]


@pytest.mark.parametrize("field", ["id", "role", "distractor_trap", "resource_sensitivity", "a_new_kind_of_key"])
def test_a_users_strategy_is_shown_no_key(cli, tmp_path, field):
    (tmp_path / "spy.py").write_text(SPY)
    memory = {"text": "The ferry is late", "key": {"class": "giveaway"}, "governs": {"why": "giveaway"}}
    scenario = {"id": "giveaway", "query": "ferry?", "target": None, "expected_action": "warn", "kind": "giveaway"}
    packet = {"scenarios": [scenario | {"memory_store": [memory | {field: "giveaway"}]}]}
    evaluate(cli, save(tmp_path / "ferry.json", packet), strategies=[f"{tmp_path}/spy.py:recall"])
    seen = (tmp_path / "spy.seen").read_text()
    assert "The ferry is late" in seen
    assert "giveaway" not in seen and "warn" not in seen
