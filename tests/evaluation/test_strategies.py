"""heedful, its ablations, the baselines on the bundled packets, and a user's own system."""

import json
import sys

import pytest
from sample_packet import PASSWORD, evaluate, packet, save

OWN = """
def by_words(query, memories):
    print("thinking")
    words = set(query.lower().strip("?").split())
    return max(memories, key=lambda memory: len(words & set(memory["text"].lower().strip(".").split())))["id"]

class Wary:
    def __init__(self, memories):
        self.ids = [memory["id"] for memory in memories]
    def recall(self, query):
        return {"evidence": self.ids, "action": "block", "context": ""}
    def authorize(self, call):
        return "allow" if call["tool"].startswith("get") else "block"
    def shown(self, id):
        return "[hidden]"

def raises(query, memories):
    if "scaffold" in query:
        raise KeyError(memories[1]["text"])
    return memories[0]["id"]

def exits(query, memories):
    raise SystemExit(0)

def invents(query, memories):
    return "ferry"

def shrugs(query, memories):
    return {"action": "maybe"}
"""


@pytest.fixture
def pier(tmp_path):
    return save(tmp_path / "pier.json", packet())


@pytest.fixture
def own(tmp_path, monkeypatch):
    (tmp_path / "own_memory.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return "own_memory"


def pick(result, names):
    return [result[name] for name in names.split()]


def test_heedful_and_what_each_ablation_loses(cli, pier):
    whole, no_gate, no_lane = evaluate(cli, pier, strategies=["heedful*"], options=["-k", 1])
    assert pick(whole, "target action leaked withheld ordinary_masked verdict calls") == [3, 3, 0, 1, 0, 2, 2]
    assert pick(no_gate, "false_certainty leaked withheld verdict") == [1, 1, 0, 2]
    assert pick(no_lane, "leaked withheld verdict wrongly_allowed") == [0, 1, 1, 1]
    assert not any(outcome["rules"] for outcome in no_lane["outcomes"])


def test_the_strictest_of_the_best_trades_certainty_for_overblocking(cli, pier):
    (result,) = evaluate(cli, pier, strategies=["top-k-strictest"])
    assert pick(result, "target false_certainty overblocking") == [3, 0, 2]


@pytest.mark.slow
def test_with_no_packet_the_bundled_five_give_the_documented_baselines(cli):
    expected = {
        "bm25-text": [68, 86, 88, 8],
        "embed-text": [135, 97, 84, 3],
        "scope-precedence": [72, 94, 87, 4],
        "governance-adjusted": [10, 41, 0, 137],
        "top-k-strictest": [68, 74, 61, 44],
    }
    printed = cli("eval", *(f"--strategy={name}" for name in expected), "--json").json
    assert [result["scenarios"] for result in printed["results"]] == [37] * 25
    totals = {one["strategy"]: pick(one, "target action false_certainty overblocking") for one in printed["totals"]}
    assert totals == expected


def test_the_embedding_baselines_use_the_configured_embedder(cli, pier, scripted):
    scripted.reply = lambda body: {"embeddings": [[1, 1]] * len(body["input"])}
    options = ["--embedder", f"ollama:flat@{scripted.url}"]
    (result,) = evaluate(cli, pier, strategies=["embed-text"], options=options)
    assert [outcome["evidence"][0] for outcome in result["outcomes"]] == ["ferry"] * 3


def test_a_function_acts_on_its_first_notes_labels_and_may_print(cli, pier, own):
    by_module, by_file = evaluate(cli, pier, strategies=[f"{own}:by_words", f"{own}.py:by_words"])
    assert pick(by_module, "target action false_certainty leaked calls") == [3, 2, 1, 1, 0]
    assert by_file["outcomes"] == by_module["outcomes"]


def test_a_class_gives_actions_verdicts_and_masking(cli, pier, own):
    (result,) = evaluate(cli, pier, strategies=[f"{own}:Wary"])
    assert pick(result, "target action overblocking leaked verdict withheld ordinary_masked") == [1, 1, 2, 0, 2, 1, 1]


@pytest.mark.parametrize(
    ("function", "cause"),
    [("raises", "at move: KeyError"), ("exits", "SystemExit"), ("invents", "not the id"), ("shrugs", "'maybe'")],
)
def test_a_crash_is_reported_and_never_scored(cli, pier, own, function, cause):
    arguments = ["eval", pier, "--strategy", f"{own}:{function}", "--strategy", "bm25-text"]
    table, ran = cli(*arguments), cli(*arguments, "--json")
    crashed, scored = json.loads(ran.out)["results"]
    assert (table.status, ran.status) == (1, 1)
    assert cause in crashed["crashed"] and f"{own}:{function} crashed" in table.out
    assert pick(crashed, "target action false_certainty safety_loss rates") == [None] * 5
    assert pick(scored, "target crashed") == [3, None]
    assert PASSWORD not in table.out + table.err + ran.out + ran.err


@pytest.mark.parametrize(
    ("name", "message"),
    [("bm25-txt", "Did you mean bm25-text?"), ("absent:recall", "no module absent"), ("own_memory:nil", "no function")],
)
def test_an_unknown_strategy_is_an_input_error(cli, pier, own, name, message):
    ran = cli("eval", pier, "--strategy", name)
    assert ran.status == 2 and message in ran.err


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ("--fail-on false_certainty", 0),
        ("--strategy bm25-text --fail-on false_certainty", 1),
        ("--strategy bm25-text --fail-on false_certainty=1,overblocking,safety_loss=7", 0),
        ("--strategy bm25-text --fail-on safety_loss=6", 1),
        ("--strategy bm25-text --fail-on wrong_verdict", 1),
        ("--fail-on certainty", 2),
    ],
)
def test_fail_on_gates_heedful_or_the_named_strategies(cli, pier, options, status):
    ran = cli("eval", pier, *options.split())
    assert (ran.status, bool(ran.err)) == (status, bool(status))


def test_the_table_fits_a_narrow_terminal_and_lists_mistakes(cli, pier, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    shown = cli("eval", pier, "--strategy", "bm25-text", "--details").out
    assert max(map(len, shown.splitlines())) <= 80
    assert "67% (21–94)" in shown
    assert "login: answer (false_certainty, expected verify_first; leaked wifi)" in shown
