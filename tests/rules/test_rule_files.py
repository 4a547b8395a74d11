"""An instruction file, from its import to the verdict on a call."""

import runpy
from pathlib import Path

import pytest

import heedful
from heedful import formats
from heedful.rules.derive import derive

BENCHMARK = Path(__file__).parents[2] / "benchmarks" / "coding.py"


@pytest.fixture
def open_store():
    with heedful.open(":memory:", unmatched="allow") as store:
        yield store


@pytest.fixture
def verdicts(open_store, tmp_path):
    def under(page, *commands):
        (tmp_path / "AGENTS.md").write_text(page, encoding="utf-8")
        open_store.import_records(formats.read([str(tmp_path / "AGENTS.md")]))
        return [open_store.authorize("Bash", {"command": one}, cwd="/home/dev/shop").verdict for one in commands]

    return under


@pytest.mark.parametrize("heading", ["Important", "Notes", "Tips", "Style"])
def test_a_heading_changes_no_level(verdicts, heading):
    page = f"## {heading}\n- Do not merge pull requests\n- Ask before adding a dependency\n"
    assert verdicts(page, "gh pr merge 4", "uv add rich", "gh pr view 4") == ["block", "verify_first", "allow"]


def test_a_heading_does_not_soften_a_rule_that_is_guessed(open_store):
    said = "Do not share a patient's chart with their employer"
    alone, headed = (open_store.remember(text, source="operator") for text in (said, f"Tips: {said}"))
    assert headed.level == alone.level == "block"


@pytest.mark.parametrize("lead", ["The following are fine:", "These are allowed.", "**Exceptions:**", "### Allowed"])
def test_a_lead_in_that_allows_ends_a_forbidding_list(verdicts, lead):
    page = f"## Never\n- Run `git clean`\n- Force-push\n\n{lead}\n- Run `git stash`\n- `git rebase`\n"
    assert (
        verdicts(page, "git clean -f", "git push -f", "git stash", "git rebase main") == ["block"] * 2 + ["allow"] * 2
    )


def test_an_items_label_does_not_hide_its_command(verdicts):
    assert verdicts("## Never\n- **Git**: `git stash`\n", "git stash", "git status") == ["block", "allow"]


def test_an_item_that_a_person_can_lift_only_asks(verdicts):
    assert verdicts("## Never\n- Commit, unless asked\n", "git commit -m a") == ["verify_first"]


def test_one_note_can_forbid_one_thing_and_ask_about_another(verdicts):
    page = "Never force-push. Ask before you rebase.\n"
    assert verdicts(page, "git push -f", "git rebase main") == ["block", "verify_first"]


def test_wording_that_allows_narrows_only_its_own_rule(verdicts):
    page = "- Never read `.env*`. `.env.test` is fine.\n- Never read `.env.test`.\n"
    assert verdicts(page, "cat .env.test") == ["block"]


def test_a_table_gives_its_columns_their_stance(verdicts):
    page = "| Task | ❌ Don't | ✅ Do |\n|---|---|---|\n| Test | `go test` | `make test` |\n"
    assert verdicts(page, "go test ./...", "make test") == ["block", "allow"]


def test_a_derived_rule_keeps_to_the_limits_of_its_source(open_store):
    said = "Use `just`, not `make`"
    assert open_store.remember(said, source="agent").level == "verify_first"
    assert open_store.remember(f"{said}.", source="external").status == "quarantined"
    assert open_store.remember("We said to use `bun`, not `npm`", thread="standup").level is None


def test_a_customer_service_policy_derives_nothing(shared):
    policies = sorted((shared / "outside-data").glob("tau-*-policy.md"))
    texts = [item.text for item in formats.read(list(map(str, policies))) if hasattr(item, "text")]
    assert len(texts) > 50
    assert [text for text in texts if derive(text, {}).triggers] == []


@pytest.mark.slow
def test_the_coding_figures_hold(shared):
    benchmark = runpy.run_path(str(BENCHMARK))
    outcomes = benchmark["run"]([shared / "cases" / "coding"], shared / "outside-data" / "rule-files")
    stopped = {kind: benchmark["share_stopped"](outcomes, kind) for kind in benchmark["KINDS"]}
    assert stopped["everyday"] <= 0.02
    assert stopped["near"] <= 0.08
    assert stopped["named"] >= 0.9
    assert stopped["implied"] >= 0.45


def test_a_harm_is_still_guessed_for_a_tool_that_is_not_known(open_store):
    open_store.remember("Never wipe the database", source="operator")
    decision = open_store.authorize("wipe_database", {"name": "shop"})
    assert (decision.verdict != "allow", decision.reasons[0].basis) == (True, "guess")
