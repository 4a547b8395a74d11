import pytest


@pytest.fixture
def linked(cli):
    cli("add", "Speed up checkout \x1b[31m", "--id", "task", "--project", "shop", "--at", "2024-01-05")
    cli("add", "Checkout is fast", "--id", "done", "--project", "shop", "--at", "2024-01-10")
    cli("add", "The atlas checkout is slow", "--id", "far", "--project", "atlas", "--at", "2024-01-01")
    arguments = ("done", "task", "completes", "--authority", "ledger", "--at", "2024-01-10", "--id", "r1")
    return cli("reconcile", *arguments, "--json").json


def test_reconcile_records_and_lists(cli, linked):
    assert (linked["id"], linked["resolves"], linked["at"]) == ("r1", True, "2024-01-10T00:00:00+00:00")
    assert cli("reconcile", "--list", "--json").json == cli("reconcile", "--list", "task", "--json").json == [linked]
    assert cli("reconcile", "--list", "far", "--json").json == []
    assert "done completes task" in cli("reconcile", "--list").out


def test_the_timeline_puts_as_of_among_the_steps(cli, linked):
    cli("retract", "done", "--at", "2024-03-01")

    def kinds(as_of):
        shown = cli("frame", "task", "--as-of", as_of).out
        assert "\x1b" not in shown
        return shown.split()[0], [line.split()[1] for line in shown.splitlines() if line.startswith("2024")]

    assert kinds("2024-02-01") == ("hard_frame", ["written", "written", "reconciled", "as", "retracted"])
    assert kinds("2024-03-01") == ("query_only", ["written", "written", "reconciled", "retracted", "as"])
    told = cli("frame", "task", "--json").json
    assert "note done, which was retracted on 2024-03-01" in told["explanation"]
    assert [step["resolution"] for step in told["steps"]] == [None, None, "invalidated", None]


@pytest.mark.parametrize(
    ("options", "action"),
    [
        ("--frame task", "hard_frame"),
        ("--frame task --corroborating ci", "soft_frame"),
        ("--frame task --frame-policy always_soft", "soft_frame"),
        ("--frame far --consequential", "request_more_evidence"),
        ("--frame far --consequential --no-needs-memory", "query_only"),
        ("--frame far --abstention-acceptable", "abstain"),
    ],
)
def test_recall_and_frame_take_the_same_flags(cli, linked, options, action):
    found = cli("recall", "is checkout fast?", *options.split(), "--json").json["frame"]
    assert found["action"] == action
    assert found == cli("frame", *options.split()[1:], "--json").json["frame"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("reconcile", "Name two notes"),
        ("reconcile done task completes", "an authority"),
        ("reconcile done task causes --authority x", "same_event"),
        ("reconcile done task completes --authority ledger --source agent", "cannot claim"),
        ("reconcile done task completes --authority x --project p", "--project has no meaning"),
        ("reconcile --git . --at 2024-01-01", "--at has no meaning"),
        ("reconcile --git . --list", "not both"),
        ("frame nobody", "no note 'nobody'"),
        ("frame task --as-of March", "ISO"),
    ],
)
def test_bad_input_exits_2(cli, linked, command, message):
    ran = cli(*command.split())
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err
