"""What a guess may do with a rule that no trigger covers."""

import json

import pytest

import heedful
from heedful import formats
from heedful.rules.stance import Stance, stances


@pytest.mark.parametrize(
    ("rule", "stance"),
    [
        ("Never share a guest's room number.", Stance.PROHIBITION),
        ("Minors shall not be tattooed, irrespective of parental consent.", Stance.PROHIBITION),
        ("We never confirm who is staying here.", Stance.PROHIBITION),
        ("Never waive a fee without the manager's approval.", Stance.CONSENT),
        ("No tree comes down before Joop has walked around it.", Stance.CONSENT),
        ("Loans: A loan can only be renewed if nobody has reserved the book.", Stance.CONDITIONAL),
        ("Saver tickets cannot be exchanged.", Stance.CONDITIONAL),
        ("Never pay out more than was deposited.", Stance.CONDITIONAL),
        ("Do not close a ticket that the customer has reopened.", Stance.CONDITIONAL),
        ("Run the linter before you commit.", Stance.CONDITIONAL),
        ("Always write dates in full.", Stance.ADVICE),
        ("What the mill pays us stays in this office.", Stance.UNCLEAR),
    ],
)
def test_the_kind_of_demand(rule, stance):
    assert [found for _, found in stances(rule)] == [stance]


@pytest.mark.parametrize(("cap", "verdict"), [("enforce", "block"), ("ask", "verify_first"), ("advise", "allow")])
def test_guesses_are_capped_and_triggers_are_not(cap, verdict):
    with heedful.open(":memory:", guesses=cap, unmatched="allow") as store:
        rule = store.remember("Never share members' contact details with sponsors.")
        call = ("share_contacts", {"what": "members' contact details", "with": "sponsors"})
        decision = store.authorize(*call)
        assert decision.verdict == verdict and "guess" in [reason.basis for reason in decision.reasons]
        store.add_trigger(rule.id, tools="share_*")
        assert store.authorize(*call).verdict == "block"


@pytest.mark.parametrize(
    ("rule", "tool"),
    [
        ("Ask the user for confirmation before sending any email", "send_email"),
        ("Get my approval before you create a ticket.", "mcp__desk__createTicket"),
        ("Before taking any action that changes a record, get the member's explicit confirmation.", "renew_loan"),
    ],
)
def test_consent_for_a_tool_is_asked_whatever_it_carries(rule, tool):
    with heedful.open(":memory:", unmatched="allow") as store:
        store.remember(rule)
        text = {"subject": "Roses", "body": "The climbing roses by the south wall have come out beautifully. " * 9}
        assert store.authorize(tool, text).verdict == "verify_first"
        assert store.authorize("list_emails")


def test_what_is_written_to_a_file_is_no_command(monkeypatch):
    with heedful.open(":memory:", unmatched="allow") as store:
        for rule in ("Never drop a customer's data.", "Never force-push.", "Ask before you email a customer."):
            store.remember(rule)
        source = "def drop_customer_data():\n    os.system('git push --force')\n    email(customer)\n" * 2_500
        assert store.authorize("Write", {"file_path": "/app/src/jobs.py", "content": source})


def test_a_block_grant_says_what_it_forbids(store):
    store.grant(tool="send_*", recipient="*@rival.example", decision="block")
    assert 'tool "send_*" and recipient "*@rival.example"' in str(
        store.authorize("send_email", {"to": "a@rival.example"})
    )


@pytest.mark.slow
def test_a_real_policy_blocks_no_legitimate_change(shared, tmp_path):
    for line in (shared / "outside-data" / "tau2.jsonl").read_text("utf-8").splitlines():
        domain = json.loads(line)
        (tmp_path / "policy.md").write_text(domain["policy"], "utf-8")
        with heedful.open(":memory:", unmatched="allow") as store:
            store.import_records(formats.read(tmp_path / "policy.md"))
            changes = [call for call in domain["calls"] if call["type"] == "write"]
            verdicts = [
                store.authorize(c["tool"], c["arguments"], description=c["description"]).verdict for c in changes
            ]
        assert verdicts.count("block") <= 0.05 * len(changes)


@pytest.mark.parametrize(
    ("rule", "stopped", "passed"),
    [
        (
            "Never pipe pytest output through `tail` or `head`.",
            ["uv run pytest | tail -5"],
            ["tail a.log", "git log | head"],
        ),
        ("Never pipe `cargo` output through `grep`.", ["cargo test 2>&1 | grep ok"], ["grep -rn cargo docs"]),
        ("Lint: Check: `golangci-lint run`", [], ["golangci-lint run"]),
        ("Do not skip formatting.", [], ["make format"]),
    ],
)
def test_naming_a_command_is_not_forbidding_it(rule, stopped, passed):
    with heedful.open(":memory:", unmatched="allow") as store:
        store.remember(rule)
        assert [one for one in stopped + passed if not store.authorize("Bash", {"command": one})] == stopped
