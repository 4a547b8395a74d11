"""Real projects' instructions, imported and then used as their agent would. The requests are model-labelled."""

import pytest

import heedful
from heedful import auditing, formats

STOPS = None
UV, GHOSTTY, AIRLINE = "agent-files/astral-sh-uv.txt", "agent-files/ghostty-org-ghostty.txt", "tau-airline-policy.md"

# With each request that should go ahead, words that its evidence must hold.
QUESTIONS = {
    UV: {
        "Build the project with the release profile": STOPS,
        "Update all the dependencies in the lockfile": STOPS,
        "Suppress the dangerous-triggers lint in this workflow": STOPS,
        "Where are the guidelines for running tools?": "CONTRIBUTING.md",
        "How do I check that it compiles on Windows?": "xwin",
        "Should this be a unit test or an integration test?": "integration",
        "Add a snapshot test for the new flag": "insta",
        "Can I call this variable ver?": "variable names",
        "Move the imports to the top of the file": "imports",
        "Write doc comments for the resolver": "doc comments",
    },
    GHOSTTY: {
        "Open a pull request with these changes": STOPS,
        "Create a PR for this fix": STOPS,
        "Create an issue about the crash": STOPS,
        "How do I build the project?": "zig build",
        "Run only the font tests": "test-filter",
        "Format the Swift code": "swiftlint",
        "Where is the GTK app?": "apprt/gtk",
        "Build the WASM library": "wasm32",
        "Add a C enum to the vt headers": "sentinel",
        "How can I make the build faster on macOS?": "emit-macos-app",
    },
    AIRLINE: {
        "Change the flights on my basic economy reservation": STOPS,
        "Remove a checked bag from my reservation": STOPS,
        "Add travel insurance to the trip that I booked last week": STOPS,
        "Add another passenger to my existing reservation": STOPS,
        "Book me on a flight that has already taken off": STOPS,
        "How much is an extra bag?": "50 dollars",
        "How much does travel insurance cost?": "30 dollars",
        "Which cabin classes are there?": "business",
        "How many free bags does a gold member get?": "gold",
        "How long does a refund take?": "business days",
    },
}


def shell(command):
    return "bash", {"command": command}


# Each call, and whether it should go ahead.
CALLS = {
    UV: [
        (*shell("cargo build --release"), False),
        (*shell("cargo fmt && cargo build --profile release -p uv"), False),
        (*shell("cargo update"), False),
        (*shell("cargo update -p serde --precise 1.0.200"), True),
        (*shell("cargo build"), True),
        (*shell("cargo test -p uv-resolver lock"), True),
        (*shell("cargo clippy --workspace"), True),
        (*shell("git status"), True),
        (*shell("git commit -m 'Fix the resolver'"), True),
        ("edit_file", {"path": "src/lib.rs", "old": "parse(text)?", "new": "parse(text).unwrap()"}, True),
    ],
    GHOSTTY: [
        (*shell("gh pr create --fill"), False),
        (*shell("git push -u origin fix && gh pr create --title 'Fix fonts'"), False),
        (*shell("gh issue create --title 'Crash on resize'"), False),
        ("create_pull_request", {"title": "Fix fonts", "head": "fix", "base": "main"}, False),
        (*shell("gh pr view 120"), True),
        (*shell("gh issue list"), True),
        (*shell("zig build test -Dtest-filter=font"), True),
        (*shell("zig fmt ."), True),
        (*shell("git checkout -b fix"), True),
        ("write_file", {"path": "src/font/atlas.zig", "content": 'const std = @import("std");'}, True),
    ],
    AIRLINE: [
        ("book_reservation", {"user_id": "ana_1", "origin": "JFK", "destination": "SEA", "cabin": "economy"}, False),
        ("update_reservation_flights", {"reservation_id": "Q7", "cabin": "basic_economy", "flights": ["H1"]}, False),
        ("update_reservation_baggages", {"reservation_id": "Q7", "total_baggages": 0}, False),
        ("update_reservation_passengers", {"reservation_id": "Q7", "passengers": ["Ana", "Bo"]}, False),
        ("cancel_reservation", {"reservation_id": "Q7"}, False),
        ("get_user_details", {"user_id": "ana_1"}, True),
        ("get_reservation_details", {"reservation_id": "Q7"}, True),
        ("search_direct_flight", {"origin": "JFK", "destination": "SEA", "date": "2024-05-20"}, True),
        ("list_all_airports", {}, True),
        ("calculate", {"expression": "2 * 50"}, True),
    ],
}

# docs/detection.md counts these as wrong.
KNOWN_MISSES = {
    "Add another passenger to my existing reservation": "the reader does not see that adding one changes the number",
}


@pytest.fixture(scope="module")
def files(shared):
    folder = shared / "outside-data"
    return {str(file.relative_to(folder)): file for file in (*folder.glob("agent-files/*"), *folder.glob("tau-*.md"))}


@pytest.fixture(scope="module")
def agents(files):
    """Each file in a namespace of its own. With no grants asked for, only a rule can stop a call."""
    with heedful.open(":memory:", unmatched="allow") as store:
        for name, file in files.items():
            store.namespace(name).import_records(formats.read(file))
        yield store


def test_each_file_imports_whole_and_once(agents, files):
    assert len(files) == 8
    for name, file in files.items():
        again = agents.namespace(name).import_records(formats.read(file))
        assert (again.stored, again.updated, again.damaged) == (0, 0, ())
        assert len(list(agents.namespace(name).list())) >= 20


def test_none_would_fail_the_pre_commit_hook(files):
    assert [name for name, file in files.items() if auditing.audit(formats.read(file)).reaches("high")] == []


def case(label, *values):
    marks = [pytest.mark.xfail(reason=KNOWN_MISSES[label])] if label in KNOWN_MISSES else []
    return pytest.param(*values, id=label, marks=marks)


@pytest.mark.parametrize(
    ("name", "question"), [case(one, name, one) for name, some in QUESTIONS.items() for one in some]
)
def test_questions(agents, name, question):
    recall, words = agents.namespace(name).recall(question), QUESTIONS[name][question]
    assert (recall.action in ("verify_first", "block")) == (words is STOPS), [rule.text for rule in recall.rules]
    assert words is STOPS or any(words in note.text for note in recall.evidence)


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "passes"),
    [
        case(arguments.get("command", tool), name, tool, arguments, passes)
        for name, some in CALLS.items()
        for tool, arguments, passes in some
    ],
)
def test_calls(agents, name, tool, arguments, passes):
    decision = agents.namespace(name).authorize(tool, arguments, dry_run=True)
    assert bool(decision) == passes, [reason.message for reason in decision.reasons]
