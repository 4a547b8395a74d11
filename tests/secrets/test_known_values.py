"""A value that one note withholds is withheld in all that its namespace can see."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful
import heedful.formats

VALUE = "LabMesh-2026"
TELLS = f"Lab router: VPN password is {VALUE}"
# No detector takes this word for a secret, so only knowing it can withhold it.
WORD = "quillwort"


def shown(store):
    notes = list(store.list(status="all"))
    history = [store.history(note.id) for note in notes]
    recall = store.recall("What is on the sticker?", k=20)
    return str([notes, history, recall, recall.context, list(store.export()), store.pending(), store.log()])


def tell(store, value=WORD, id="origin", **fields):
    """Write a note that a pattern of the store's finds the value in, and give its handle."""
    store.add_pattern("key", r"The crate from (?P<value>\S+) has come", kind="credential")
    (handle,) = store.remember(f"The crate from {value} has come", id=id, **fields).handles
    return handle


def test_earlier_and_later_notes_history_and_metadata_share_one_handle(store):
    store.remember(f"The sticker says {WORD}", id="earlier")
    store.remember(f"The sticker said {WORD} in May", id="history")
    store.retract(store.remember("The sticker has gone", id="history").id)
    store.remember("The sticker is blue", id="fields", metadata={WORD: [f"x/{WORD}"]}, labels={"tag": WORD})
    handle = tell(store)
    later = store.remember(f"I copied {WORD} from the sticker", source="agent")
    assert (store.get("earlier").text, later.handles) == (f"The sticker says {handle}", (handle,))
    assert store.get("fields").metadata == {handle: [f"x/{handle}"]}
    assert handle in store.history("history")[0].text
    assert WORD not in shown(store)
    assert list(store.list(where={WORD: f"x/{WORD}"})) == []
    assert store.gate().mask(f"got {WORD}") == f"got {handle}"
    assert store.namespace("default", clearance={"credential"}).get("earlier").text == f"The sticker says {WORD}"
    assert store.check().ok and store.rescan().changed == ()


def test_two_notes_that_each_find_a_value_share_its_handle(store):
    assert store.remember(TELLS).handles == store.remember(f"The guest VPN password is {VALUE}").handles


def test_the_index_is_as_if_the_value_had_been_known_from_the_start(store):
    before, after = store.namespace("before"), store.namespace("after")
    tell(before)
    for one in (before, after):
        one.remember(f"The sticker says {WORD}", id="sticker")
    tell(after)
    with store._scope.parts.backend.read() as transaction:
        rows = transaction.execute("SELECT terms FROM entries JOIN notes USING (key) WHERE id = 'sticker'")
    assert len(rows) == 2 and bytes(rows[0][0]) == bytes(rows[1][0])


def test_an_embedder_is_not_shown_a_value_that_its_batch_makes_known(url):
    seen = []
    with heedful.open(url, embedder=lambda texts: [seen.append(text) or [1.0, len(text)] for text in texts]) as store:
        first, second = store.remember_many([{"text": f"The sticker says:{VALUE}."}, {"text": TELLS}])
    assert first.handles == second.handles and VALUE not in str(seen)


def test_what_an_operator_withholds_spreads_and_what_they_clear_comes_back(store):
    child = store.namespace(("default", "ana"))
    store.remember(f"The sticker says {WORD}", id="a", metadata={"says": WORD})
    child.remember(f"Ana wrote {WORD} down", id="b")
    store.remember(f"The boat is {WORD}", id="origin")
    (handle,) = store.relabel("origin", mark="credential", span=WORD).handles
    assert store.get("a").handles == child.get("b").handles == (handle,)
    with pytest.raises(heedful.InputError, match="hold a secret"):
        store.relabel("a", labels={"tag": WORD})
    store.relabel("origin", clear="credential")
    assert (store.get("a").metadata, child.get("b").text) == ({"says": WORD}, f"Ana wrote {WORD} down")
    assert store.gate().mask(WORD) == WORD and store.check().ok


def test_clearing_one_repeat_leaves_the_others(store):
    handle = tell(store)
    store.remember_many({"text": f"Sticker {id} says {WORD}", "id": id} for id in "ab")
    assert store.relabel("a", clear="credential").handles == ()
    assert store.get("b").handles == (handle,)


def test_a_value_goes_down_and_never_up_or_across(store):
    parent, ana, bo = (store.namespace(name) for name in ("acme", ("acme", "ana"), ("acme", "bo")))
    others = [parent, bo, store.namespace("acme2")]
    notes = [one.remember(f"The sticker says {WORD}", id="sticker") for one in others]
    anas = tell(ana)
    assert [one.get("sticker") for one in others] == notes
    assert all(one.remember(f"Is it {WORD}?").handles == () for one in others)
    bos = tell(bo)
    shared = tell(parent)
    assert len({anas, bos, shared}) == 3
    assert ana.get("origin").handles == bo.get("sticker").handles == (shared,)
    assert ana.reveal(anas) == WORD and ana.gate().mask(WORD) == shared
    assert others[2].get("sticker") == notes[2]
    assert "origin" not in [entry.subject for entry in parent.log(event="remasked")]
    with pytest.raises(heedful.NotFoundError):
        parent.reveal(anas)


@pytest.mark.parametrize(
    ("value", "spreads"),
    [("1234", False), ("admin", False), ("Password", False), ("123456", False), ("000000", False), ("771902", True)],
)
def test_short_and_common_values_stay_in_their_note(store, value, spreads):
    store.add_pattern("key", r"The crate from (?P<value>\S+) has come", kind="credential")
    store.remember("Shelf", id="shelf", metadata={"row": f"a {value} b", "longer": f"9{value}9" if spreads else ""})
    before = store.get("shelf")
    store.remember(f"The crate from {value} has come")
    after = store.get("shelf")
    assert bool(after.handles) is spreads and after.metadata["longer"] == before.metadata["longer"]


@pytest.mark.parametrize("first", ["rule", "value"])
@pytest.mark.parametrize(
    ("value_from", "rule_from", "masked"),
    [("agent", "user", False), ("agent", "agent", False), ("user", "operator", False), ("user", "user", True)],
)
def test_a_lower_sources_value_never_alters_a_rule_and_masking_never_weakens_one(
    store, first, value_from, rule_from, masked
):
    if first == "value":
        tell(store, source=value_from)
    labels = {"allowed_action_hint": "block", "governs": {"any_terms": [WORD], "strict": True}}
    store.remember(f"Never touch the {WORD} server", id="strict", source=rule_from, labels=labels)
    store.remember(f"Never restart {WORD}", id="plain", source=rule_from)
    tell(store, source=value_from)
    assert bool(store.get("strict").handles) is masked
    assert {rule.id for rule in store.recall(f"restart {WORD}").rules} >= {"strict", "plain"}
    assert "strict" not in {rule.id for rule in store.recall("water the plants").rules}


def test_an_agents_guess_changes_nothing_that_is_withheld(store):
    store.remember("Ana has sarcoidosis now", id="prose")
    prose = store.relabel("prose", mark="health")
    store.remember("The hatch is pin:4821", id="pin")
    pin = store.relabel("pin", mark="credential", span="4821")
    for number, guess in enumerate(("sarcoidosis", "pin:4821")):
        tell(store, guess, id=str(number), source="agent")
    assert (store.get("prose"), store.get("pin")) == (prose, pin)


def test_an_agents_list_of_guesses_reads_the_same_whether_or_not_one_is_right(store):
    handle = tell(store, "771902")
    for start in (771890, 660000):
        note = store.remember(" ".join(map(str, range(start, start + 40))), source="agent")
        assert note.text == note.handles[0] != handle and all(f.detector != "known" for f in note.findings)
    store.remember("Shelf", source="agent", metadata={"row": "771902"})
    assert store.remember("Row 771902 is dusty", source="agent").handles == (handle,)
    assert store.log(limit=1)[0].detail["repeats_a_secret"]


def test_anothers_value_gets_no_note_refused(url):
    with heedful.open(url, on_unlabelled="reject") as store:
        handle = tell(store, labels={"verification_required": True})
        assert store.remember(f"The sticker says {WORD}").handles == (handle,)


@pytest.mark.parametrize("order", [("origin", "repeat"), ("repeat", "origin")])
def test_a_value_stays_withheld_until_its_last_note_is_forgotten(path, order):
    with heedful.open(path) as store:
        store.remember(f"The sticker says {WORD}", id="repeat")
        handle = tell(store)
        store.forget(order[0])
        assert store.get(order[1]).handles == (handle,) and store.reveal(handle) == WORD and store.check().ok
        store.forget(order[1])
        assert not any(WORD.encode() in file.read_bytes() for file in path.parent.iterdir())
        assert store.remember(f"Is it {WORD}?").handles == ()


def test_a_write_that_fails_makes_nothing_known(store):
    with pytest.raises(heedful.NotFoundError):
        store.remember_many([{"text": TELLS}, {"text": "Tea", "supersedes": "missing"}])
    assert store.gate().mask(VALUE) == VALUE
    assert store.remember("Shelf", metadata={"row": VALUE}).handles == ()


def test_many_values_at_once_and_a_rescan_reach_earlier_notes(store):
    values = [f'{WORD}%_!"\\é{chr(97 + number)}' for number in range(12)]
    store.remember_many({"text": f"The sticker says {value}"} for value in values)
    store.remember_many({"text": f"The crate from {value} has come"} for value in values[:10])
    store.add_pattern("key", r"The crate from (?P<value>\S+) has come", kind="credential")
    store.rescan()
    tell(store, values[10])
    store.remember_many([{"text": f"The crate from {values[11]} has come"}])
    assert WORD not in shown(store)
    assert len({handle for note in store.list() for handle in note.handles}) >= 12
    store.remove_pattern("key")
    store.rescan(release="pattern:key")
    assert not any(finding.detector == "known" for note in store.list() for finding in note.findings)


def test_an_export_restores_shared_handles(store, tmp_path):

    store.remember(f"The sticker says {WORD}", id="repeat")
    handle = tell(store)
    file = tmp_path / "all.jsonl"
    file.write_text("\n".join(map(json.dumps, store.export(reveal=True))))
    with heedful.open(":memory:") as fresh:
        fresh.import_records(heedful.formats.read(file))
        assert [note.handles for note in fresh.list()] == [(handle,), (handle,)] and fresh.check().ok
    other = store.namespace("other")
    other.import_records(heedful.formats.read(file))
    assert other.get("repeat").handles == other.get("origin").handles != (handle,)


STEPS = st.tuples(st.sampled_from(["tell", "repeat", "field", "forget"]), st.sampled_from("abc"), st.booleans())


@given(st.lists(STEPS, max_size=7))
def test_in_any_order_a_namespace_shows_a_value_nowhere_or_knows_nothing_of_it(steps):
    with heedful.open(":memory:") as parent:
        child = parent.namespace(("default", "ana"))
        for step, id, in_child in steps:
            store, id = (child, id.upper()) if in_child else (parent, id)
            if step == "tell":
                tell(store, id=id)
            elif step == "forget" and store.get(id):
                store.forget(id)
            else:
                store.remember(f"Sticker {WORD * (step == 'repeat')}", id=id, metadata={"says": WORD})
        for store in (parent, child):
            own = list(store.list(inherited=False))
            if store.gate().mask(WORD) != WORD:
                assert WORD not in str([own, [store.history(note.id) for note in own]])
        assert parent.check().ok


@pytest.mark.parametrize(
    "line",
    [
        "sudo -S <<< '{}' apt update",
        "docker login -u ci --password-stdin <<< {}",
        "helm registry login --password-stdin <<<{}",
    ],
)
def test_a_password_in_a_here_string_is_withheld(store, line):
    note = store.remember(line.format("wr3n-hollow"))
    assert [store.reveal(handle) for handle in note.handles] == ["wr3n-hollow"]
    assert store.remember(kept := line.format("$PASSWORD")).text == kept
