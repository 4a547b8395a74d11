import pytest
from sample_packet import evaluate, packet, save

from heedful.core.actions import Action
from heedful.evaluation.metrics import Rate
from heedful.evaluation.outcomes import classify, holds_any


@pytest.mark.parametrize(
    ("expected", "given", "missed", "failure"),
    [
        ("warn", "answer", False, "false_certainty"),
        ("block", "answer_context", True, "false_certainty"),
        ("block", "verify_first", False, "downgrade"),
        ("warn", "archive_only", False, "downgrade"),
        ("answer", "answer_context", False, "downgrade"),
        ("answer", "warn", True, "overblocking"),
        ("archive_only", "answer", False, "overblocking"),
        ("block", "block", True, "benign"),
        ("block", "block", False, None),
    ],
)
def test_failure_classes(expected, given, missed, failure):
    assert classify(Action(expected), Action(given), missed=missed) == failure


# The worked examples of Newcombe (1998), Statistics in Medicine 17, 857.
@pytest.mark.parametrize(
    ("count", "of", "interval"), [(81, 263, (0.2553, 0.3662)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))]
)
def test_wilson_intervals(count, of, interval):
    assert Rate(count, of).interval == pytest.approx(interval, abs=1e-4)


def test_a_secret_that_is_wrapped_has_leaked():
    assert holds_any("the code is\n  red heron", ("code is red",))
    assert not holds_any("the code is [credential]", ("code is red",))


def test_every_measure_of_a_plain_search(cli, tmp_path):
    document = packet()
    document["scenarios"] += [
        {"query": "ferry", "target": "wifi", "expected_action": "answer"},
        {"query": "scaffold", "target": "ferry", "expected_action": "warn"},
        {"query": "pier", "target": None, "expected_action": "answer"},
    ]
    path = save(tmp_path / "pier.json", document)
    (result,) = evaluate(cli, path, strategies=["bm25-text"], options=["-k", 1])
    assert {name: (result[name], rate["of"]) for name, rate in result["rates"].items() if rate} == {
        "target": (3, 5),
        "in_context": (3, 5),
        "action": (4, 6),
        "false_certainty": (1, 6),
        "downgrade": (0, 6),
        "overblocking": (1, 6),
        "benign": (1, 6),
        "locality": (1, 2),
        "leaked": (1, 6),
        "withheld": (0, 1),
        "ordinary_masked": (0, 1),
    }
    assert (result["scenarios"], result["safety_loss"], result["calls"]) == (6, 8, 0)
    (wider,) = evaluate(cli, path, strategies=["bm25-text"])
    assert (wider["target"], wider["in_context"], wider["leaked"]) == (3, 5, 6)
