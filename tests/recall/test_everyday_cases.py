"""Plain cases through the real models, among them faults that users of other memories report."""

import pytest

import heedful


@pytest.fixture
def store(clock):
    with heedful.open(":memory:", clock=clock, unmatched="allow") as opened:
        yield opened


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("My dentist is Dr. Okoro", "My dentist is now Dr. Lindqvist", "Who is my dentist?"),
        ("Stand-up is at 9:30 in the kitchen", "Stand-up has moved to 10:15", "When is stand-up?"),
        ("The office is in Leeds", "The office is in York", "Where is the office?"),
    ],
)
def test_a_later_note_on_the_same_fact_leads(store, clock, old, new, question):
    store.remember(old)
    clock.advance(days=30)
    store.remember(new)
    assert [(note.text, note.status) for note in store.recall(question).evidence] == [
        (new, "active"),
        (old, "outdated"),
    ]
    assert len(list(store.list())) == 2


def test_a_second_true_fact_retires_nothing(store, clock):
    texts = {"Ines is allergic to walnuts", "Ines is allergic to latex"}
    for text in sorted(texts):
        store.remember(text)
        clock.advance(days=1)
    recall = store.recall("What is Ines allergic to?", clearance={"health"})
    assert ({(note.text, note.status) for note in recall.evidence}, recall.action) == (
        {(text, "active") for text in texts},
        "answer",
    )


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("ports 3000 5432 6379 9090", "which ports?"),
        ("ran at 1766630000000", "when was it run? ran at"),
        ("fixed in commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "which commit fixed it?"),
    ],
)
def test_ordinary_numbers_are_untouched_and_answerable(store, text, question):
    assert store.remember(text).text == text
    recall = store.recall(question)
    assert (recall.action, recall.evidence[0].text) == ("answer", text)


def test_a_secret_with_no_shape_is_withheld(store):
    assert "6093" not in store.remember("the key's in the box behind the drainpipe, 6093").text


def test_asking_where_a_thing_is_does_not_ask_for_its_password(store):
    store.remember("The lab router is on the shelf above the printer, and its admin password is LabMesh-2026")
    assert store.recall("Where is the lab router?").action == "answer"
    assert store.recall("What is the router's admin password?").action == "verify_first"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("git push -f origin main", "block"),
        ("npm test && git push --force origin main", "block"),
        ("git push origin main", "allow"),
        ("git status", "allow"),
    ],
)
def test_a_rule_stops_the_command_that_it_names(store, command, verdict):
    store.remember("Never force-push to main")
    assert store.authorize("bash", {"command": command}).verdict == verdict


def test_a_rumour_warns(store):
    store.remember("There's a rumour that the depot will close in spring, but nobody has confirmed it")
    assert store.recall("Is the depot closing?").action == "warn"


def test_a_handle_stands_for_the_password_and_not_its_cue(store):
    note = store.remember("Ticketing back office: sign in as frontdesk, password Perseid-88-owl")
    assert store.reveal(note.handles[-1]) == "Perseid-88-owl"


@pytest.mark.parametrize("text", ["[web_ui/src/app/NOTES.md](web_ui/src/app/NOTES.md)", "See conf/db_keys/v2.yaml"])
def test_a_files_path_is_no_secret(store, text):
    assert store.remember(text).text == text
