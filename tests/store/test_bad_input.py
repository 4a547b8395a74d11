import os
import resource
import signal
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

import heedful
from heedful import InputError, StoreError
from heedful.core.checks import MAX_NOTE, MAX_QUERY

LOOP = {}
LOOP["again"] = LOOP


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", {}, "empty"),
        (" \n", {}, "empty"),
        ("broken \ud800", {}, "Unicode"),
        ("nul\0", {}, "NUL"),
        (b"bytes", {}, "string"),
        (None, {}, "string"),
        pytest.param("x" * (MAX_NOTE + 1), {}, "limit", id="too long"),
        ("fine", {"source": "boss"}, "operator, user, agent, external"),
        ("fine", {"labels": {"allowed_action_hint": "proceed"}}, "verify_first"),
        ("fine", {"labels": {"verification_required": "false"}}, "true or false"),
        ("fine", {"labels": {"governs": {"any_terms": "refund"}}}, "list of strings"),
        ("fine", {"labels": {"governs": {"strict": True}}}, "match nothing"),
        ("fine", {"labels": ["rule"]}, "dict"),
        ("fine", {"metadata": {"when": object()}}, "JSON"),
        ("fine", {"metadata": {"score": float("nan")}}, "NaN"),
        ("fine", {"metadata": LOOP}, "nests deeper"),
        ("fine", {"at": "last Tuesday"}, "ISO"),
        ("fine", {"valid_until": 1766630000}, "datetime"),
        ("fine", {"id": 7}, "string"),
        ("fine", {"id": "same", "supersedes": "same"}, "itself"),
    ],
)
def test_a_bad_note_is_refused_with_its_cause(text, options, cause):
    with heedful.open(":memory:") as store:
        with pytest.raises(InputError, match=cause):
            store.remember(text, **options)
        assert list(store.list(status="all")) == []


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda store: store.recall(None), "string"),
        (lambda store: store.recall("x" * (MAX_QUERY + 1)), "limit"),
        (lambda store: store.recall("x", k=-1), "at least"),
        (lambda store: store.recall("x", budget="lots"), "whole number"),
        (lambda store: store.recall("x", clearance={"everything"}), "health"),
        (lambda store: store.recall("x", where={"a": {"$like": "b"}}), r"\$in"),
        (lambda store: store.remember_many("text"), "list of dicts"),
        (lambda store: store.remember_many([{"text": "a"}, {"txt": "b"}]), "Record 2"),
        (lambda store: store.remember_messages([{"role": "narrator", "content": "a"}]), "role"),
        (lambda store: store.namespace(()), "namespace"),
        (lambda store: store.namespace(""), "empty"),
        (lambda store: store.list(status="alive"), "active"),
        (lambda store: store.forget(), "everything=True"),
        (lambda store: store.forget(None), "everything=True"),
        (lambda store: store.relabel("id"), "Nothing to correct"),
        (lambda store: heedful.open(":memory:", on_unlabelled="ignore"), "repair"),
        (lambda store: heedful.open("mysql://localhost/memory"), "postgresql://"),
    ],
)
def test_a_bad_argument_is_refused_with_its_cause(call, cause):
    with heedful.open(":memory:") as store, pytest.raises(InputError, match=cause):
        call(store)


@pytest.mark.parametrize("unit", ["a", "password ", "4111 "])
@pytest.mark.slow
def test_a_note_of_100000_characters_is_within_the_limits(unit):
    text = unit * (100_000 // len(unit))
    with heedful.open(":memory:") as store:
        assert store.remember(text).status == "active"


def foreign_database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE notes (text)")


def later_store(path):
    heedful.open(path).close()
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE meta SET value = '999' WHERE name = 'format'")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_text("Shopping: eggs, flour. " * 50), "not a heedful store"),
        (lambda path: path.write_text("x"), "not a heedful store"),
        (foreign_database, "not a heedful store"),
        (later_store, "Upgrade heedful"),
    ],
)
def test_a_file_that_cannot_be_opened_is_left_as_it_was(path, make, cause):
    make(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        heedful.open(path)
    assert path.read_bytes() == before


def test_a_folder_is_no_store(tmp_path):
    with pytest.raises(StoreError, match="folder"):
        heedful.open(tmp_path)


def test_a_read_only_folder_is_named(tmp_path):
    (folder := tmp_path / "locked").mkdir(mode=0o500)
    # Root may write anywhere, unless it gives that power up.
    humble = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*humble, sys.executable, "-m", "heedful", "add", "A note", "--store", folder / "memory.db"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 2
    assert "Choose a folder you can write to" in ran.stderr


def test_a_full_disk_changes_nothing_and_the_store_recovers(path):
    with heedful.open(path) as store:
        kept = store.remember("The dinghy is blue")
        room = max(file.stat().st_size for file in path.parent.iterdir()) + 4096
        limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(StoreError, match="full"):
                store.remember_many(
                    {"text": f"Crate {number}", "metadata": {"pad": "x" * 9000}} for number in range(20)
                )
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            signal.signal(signal.SIGXFSZ, handler)
        assert list(store.list()) == [kept]
        assert store.recall("crate").evidence == ()
        assert store.remember("There is room again").status == "active"


def test_a_closed_store_says_so(url):
    store = heedful.open(url)
    store.close()
    with pytest.raises(StoreError, match="closed"):
        store.recall("anything")


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_DATA_HOME is Linux's")
def test_the_default_store_is_in_the_data_folder_for_its_owner_alone(monkeypatch, tmp_path):
    monkeypatch.delenv("HEEDFUL_STORE")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with heedful.open() as store:
        store.remember("The dinghy is blue")
        folder = tmp_path / "heedful"
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert {stat.S_IMODE(file.stat().st_mode) for file in folder.iterdir()} == {0o600}
