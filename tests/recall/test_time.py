import time
from datetime import UTC, date, datetime

import pytest


def found(store, query, **options):
    return [note.id for note in store.recall(query, **options).evidence]


def test_superseding_ends_a_note_from_that_time(store):
    store.remember("The choir meets in the church hall", id="old", at="2030-01-01")
    store.remember("The choir meets in the library", id="new", at="2030-06-01", supersedes="old")
    assert found(store, "where does the choir meet?") == ["new"]
    assert found(store, "where does the choir meet?", as_of="2030-03-01") == ["old"]
    assert found(store, "where does the choir meet?", as_of="2029-12-31") == []
    assert store.get("old").status == "superseded"
    assert store.history("old")[-1].by == "new"


def test_as_of_gives_the_text_that_a_note_had_then(store):
    store.remember("The choir meets in the church hall", id="choir", at="2030-01-01")
    store.remember("The choir meets in the library", id="choir", at="2030-06-01")
    assert [note.text for note in store.recall("choir", as_of="2030-03-01").evidence] == [
        "The choir meets in the church hall"
    ]


def test_retracting_keeps_the_history(store):
    store.remember("The choir meets in the library", id="choir", at="2030-01-01")
    assert store.retract("choir", at="2030-06-01").status == "retracted"
    assert found(store, "choir") == []
    assert found(store, "choir", as_of="2030-03-01") == ["choir"]
    assert [event.kind for event in store.history("choir")] == ["written", "retracted"]


def test_a_note_expires_with_no_sweep_and_reading_does_not_extend_it(store, clock):
    store.remember("The side entrance is open", id="door", valid_until="2031-03-01T12:01:00Z")
    clock.advance(seconds=59)
    assert found(store, "side entrance") == ["door"]
    clock.advance(seconds=2)
    assert found(store, "side entrance") == []
    assert list(store.list()) == []
    assert store.get("door").status == "expired"


def test_a_bare_date_lasts_through_its_day(store):
    store.remember("The sale is on", id="sale", at="2031-01-01", valid_until=date(2031, 3, 1))
    assert found(store, "sale", as_of="2031-03-01T23:59:59") == ["sale"]
    assert found(store, "sale", as_of="2031-03-02T00:00:00") == []


@pytest.fixture(params=["Asia/Tokyo", "America/Los_Angeles"])
def _zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("_zone")
def test_offsets_are_compared_as_times_and_a_naive_time_is_utc(store):
    note = store.remember("The sale is on", at=datetime(2031, 1, 1, 9), valid_until="2031-03-01T08:00+09:00")
    assert note.at == datetime(2031, 1, 1, 9, tzinfo=UTC)
    assert found(store, "sale", as_of="2031-02-28T22:59Z") == [note.id]
    assert found(store, "sale", as_of="2031-02-28T23:01Z") == []
    assert found(store, "sale", as_of=datetime(2031, 2, 28, 23, 1)) == []


def test_a_note_keeps_its_time_and_the_time_of_writing(store, clock):
    note = store.remember("We moved in", at="1999-12-31")
    assert (note.at.year, note.written_at) == (1999, clock.now)


def test_a_later_note_from_a_lower_source_outdates_nothing(store):
    store.remember("Our stand is in hall 4", id="ours", at="2030-01-01")
    store.remember("Our stand is now in hall 7", id="theirs", at="2030-02-01", source="external")
    recall = store.recall("which hall is our stand in?")
    assert {note.id: note.status for note in recall.evidence} == {"ours": "active", "theirs": "active"}
    assert recall.action == "warn"
    assert "sources_disagree" in {reason.code for reason in recall.reasons}


def test_notes_that_contradict_each_other_warn(store):
    store.remember("The bridge is open to lorries", id="open")
    store.remember("Lorries were turned back at the bridge", contradicts=["open"])
    recall = store.recall("can lorries use the bridge?")
    assert recall.action == "warn"
    assert "contradicted" in {reason.code for reason in recall.reasons}
