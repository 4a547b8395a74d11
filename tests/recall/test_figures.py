"""The figures of docs/detection.md and docs/evaluation.md do not slip."""

import importlib
from pathlib import Path
from statistics import mean

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def measures(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("judgment")


@pytest.mark.slow
def test_the_bundled_packets(cli):
    (total,) = cli("eval", "--strategy", "heedful", "--json").json["totals"]
    rates = {name: figures["rate"] for name, figures in total["rates"].items()}
    at_least = {"target": 0.85, "action": 0.80, "withheld": 0.95, "verdict": 0.62}
    at_most = {"false_certainty": 0.055, "overblocking": 0.12, "ordinary_masked": 0.05, "leaked": 0.05}
    assert {name: rates[name] for name, floor in at_least.items() if rates[name] < floor} == {}
    assert {name: rates[name] for name, ceiling in at_most.items() if rates[name] > ceiling} == {}


def test_numbers_that_identify_are_withheld(measures, shared):
    assert mean(measures.numbers_withheld(measures.heedful_spans, shared / "outside-data")) >= 0.98


def test_real_instruction_files_are_hardly_masked(measures, shared):
    assert mean(measures.lines_masked(measures.heedful_spans, shared / "outside-data")) <= 0.02


def test_talk_is_found_and_seldom_stopped(measures, shared):
    stopped, found = measures.conversations(shared / "outside-data")
    assert mean(stopped) <= 0.03
    assert mean(found) >= 0.78


@pytest.mark.slow
def test_later_questions_about_a_chat_are_answered(measures):
    results = importlib.import_module("chats").chats(BENCHMARKS / "sample-chats" / "fresh")
    assert mean(results["all questions"]) >= 0.8
    assert mean(results["changed"]) >= 0.7
