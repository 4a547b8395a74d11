"""Rescanning old notes."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful

CRATE = r"QZ-[a-z]{6}"
NOTE = "Crate QZ-abcdef arrives on Tuesday."


def birds(text):
    return [("confidential", *match.span()) for match in re.finditer("heron", text)]


def test_it_masks_text_history_and_metadata_in_every_namespace(store, clock):
    store.remember(NOTE, id="a")
    clock.advance(days=1)
    store.remember("The crate has come.", id="a")
    store.remember("The van is blue.", id="plain")
    bob = store.namespace("bob")
    bob.retract(bob.remember("The pallet is late.", id="b", metadata={"crate": "QZ-ghijkl"}).id)
    store.add_pattern("crate", CRATE, kind="crate")

    preview = store.rescan(dry_run=True)
    assert "QZ-" in str(store.history("a"))
    result = store.rescan()
    assert result.changed == preview.changed
    assert result.scanned == 3
    assert [(note.id, note.namespace, note.added) for note in result.changed] == [
        ("a", ("default",), ("crate",)),
        ("b", ("bob",), ("crate",)),
    ]
    assert "QZ-" not in str([store.history("a"), bob.get("b"), result, store.log()])
    assert [event.kind for event in store.history("a")] == ["written", "updated", "rescanned"]
    assert bob.get("b").status == "retracted"
    assert list(bob.list(where={"crate": "QZ-ghijkl"}, status="all")) == []
    assert store.rescan().changed == ()


def test_the_clear_text_leaves_the_files_and_the_index(path):
    with heedful.open(path) as store:
        store.remember_many([{"text": NOTE}, *({"text": f"Shelf {n} is grey."} for n in range(140))])
        assert store.recall("abcdef").evidence[0].text == NOTE
        store.add_pattern("crate", CRATE)
        assert store.rescan().scanned == 141
        assert not any("Crate" in note.text for note in store.recall("abcdef").evidence)
        assert not any(b"Crate QZ-abcdef" in file.read_bytes() for file in path.parent.glob("memory.db*"))


def test_handles_and_corrections_survive(store, token):
    secret = store.remember(f"The deploy token is {token}")
    store.relabel(store.remember("Test card 4111 1111 1111 1111 is in the manual.", id="card").id, clear="financial")
    store.relabel(store.remember(f"{NOTE} The heron nests here.", id="bird").id, mark="safety", span="heron")
    store.relabel(store.remember("Quiet after nine.", id="quiet").id, level="block")
    marked = store.get("bird").handles
    store.add_pattern("crate", CRATE)
    store.add_pattern("card", "4111", kind="financial")

    assert [note.id for note in store.rescan(release=["pattern", "reader"]).changed] == ["bird"]
    assert store.get(secret.id) == secret
    assert "4111 1111" in store.get("card").text
    assert marked[0] in store.get("bird").text
    assert store.get("quiet").level == "block"


def test_a_handle_whose_span_is_cut_up_still_works_and_takes_on_the_new_kind(store):
    (handle,) = store.relabel(store.remember(NOTE, id="a").id, mark="health").handles
    store.add_pattern("crate", CRATE, kind="crate")
    store.grant(tool="post")
    nurse = store.namespace("default", clearance={"health"})
    assert nurse.authorize("post", {"body": handle}).verdict == "allow"
    for _ in range(2):
        store.rescan()
        assert store.reveal(handle) == NOTE
        assert nurse.authorize("post", {"body": handle}).verdict == "verify_first"
    assert store.check().ok
    store.forget("a")
    with pytest.raises(heedful.NotFoundError):
        store.reveal(handle)


def test_a_process_without_a_detector_keeps_its_findings_until_told_otherwise(store, url):
    with heedful.open(url, detectors=[birds]) as equipped:
        note = equipped.remember("The heron nests by the weir.")
        tagged = equipped.remember("The weir is old.", metadata={"bird": "heron"})
        assert equipped.rescan(release="detector:birds").to_dict() == {
            "scanned": 2,
            "changed": [],
            "kept": {},
            "dry_run": False,
        }
    result = store.rescan(release=["pattern", "reader"])
    assert (result.changed, result.kept) == ((), {"detector:birds": 1})
    assert (store.get(note.id).text, store.get(tagged.id).metadata) == (note.text, tagged.metadata)

    assert store.rescan(release="detector:birds").changed[0].released == ("confidential",)
    assert store.get(note.id).text == "The heron nests by the weir."
    with pytest.raises(heedful.NotFoundError):
        store.reveal(note.handles[0])


def test_outside_text_that_becomes_a_rule_is_quarantined(store, url):
    store.remember("The weir is old.", id="web", source="external")
    store.remember("The weir is mossy.", id="own")
    with heedful.open(url, detectors=lambda text: [heedful.Finding("rule", 0, len(text), level="warn")]) as strict:
        assert [note.quarantined for note in strict.rescan().changed] == [True, False]
    assert (store.get("web").status, store.get("own").level) == ("quarantined", "warn")


def test_a_store_that_quarantines_holds_newly_sensitive_notes_but_not_rules(url):
    with heedful.open(url, on_unlabelled="quarantine") as store:
        store.remember(NOTE, id="fact")
        store.remember(
            "Mind crate QZ-abcdef.", id="rule", labels={"memory_type": "rule", "allowed_action_hint": "warn"}
        )
        store.add_pattern("crate", CRATE)
        store.rescan()
        assert (store.get("fact").status, store.get("rule").status) == ("quarantined", "active")


def test_notes_that_change_during_the_scan_are_neither_overwritten_nor_missed(store, url):
    store.remember("The heron nests by the weir.", id="a")
    store.remember("The heron fishes at dawn.", id="gone")
    meanwhile = [lambda: (store.remember("The heron has left.", id="a"), store.forget("gone"))]

    def slow(text):
        while meanwhile:
            meanwhile.pop()()
        return birds(text)

    with heedful.open(url, detectors=[slow]) as equipped:
        assert equipped.rescan().scanned == 1
    assert re.fullmatch(r"The \[confidential:\w+\] has left\.", store.get("a").text)
    assert store.get("gone") is None


def test_a_failing_detector_stops_the_rescan_and_harms_nothing(store, url):
    note = store.remember(NOTE)
    with (
        heedful.open(url, detectors=lambda text: 1 / 0) as broken,
        pytest.raises(heedful.ModelError, match=r"stopped after 0 notes.*ZeroDivisionError"),
    ):
        broken.rescan()
    assert store.get(note.id) == note


WORDS = st.sampled_from(["crate", "QZ-abcdef", "heron", "é密", "weir.", "4111 1111 1111 1111", "\n"])
PATTERNS = st.tuples(st.sampled_from([CRATE, "heron", r"on \w+", "1 1", r"\w\.", "密"]), st.booleans())


@given(st.lists(WORDS, max_size=8), st.lists(PATTERNS, min_size=1, max_size=3))
def test_a_rescan_loses_no_word_and_no_handle_and_settles_at_once(words, patterns):
    text = " ".join(["Note", *words])
    with heedful.open(":memory:") as store:
        store.remember(text, id="a")
        values = {}
        for regex, prose in patterns:
            values |= {handle: store.reveal(handle) for handle in store.get("a").handles}
            store.add_pattern("only", regex, kind="own", prose=prose)
            store.rescan()
            assert store.rescan().changed == ()
            assert {handle: store.reveal(handle) for handle in values} == values
            assert store.namespace("default", clearance=[kind.name for kind in store.kinds()]).get("a").text == text
