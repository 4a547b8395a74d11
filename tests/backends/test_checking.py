import sqlite3
from contextlib import closing

import pytest
from sample_store import PASSWORD, populate, rows_of, run_sql

import heedful
from heedful.backends import schema

DAMAGE = {
    "DELETE FROM entries WHERE is_rule = 1": "notes has no match in entries",
    "DELETE FROM notes WHERE id = 'vpn'": "spans has no match in notes",
    "DELETE FROM spans": "withheld text is lost: vpn",
    "DELETE FROM cues": "rules in one table and not in another: ledger",
    "DELETE FROM events WHERE note_id = 'tea'": "notes has no match in events",
    "DELETE FROM grant_versions": "grants has no match",
    "UPDATE namespaces SET changed = 0": "entries has no match in namespaces",
    "UPDATE entries SET lapses = 0": "index entry is wrong",
    "UPDATE notes SET replaced_at = NULL": "exactly one latest revision: broom",
    "UPDATE notes SET body = '{}' WHERE id = 'tea'": "cannot be read: tea",
    "UPDATE grants SET terms = 'all'": "grants has a value that cannot be read",
    "DROP INDEX notes_by_id": "notes_by_id is missing",
}


@pytest.fixture(scope="module")
def sample():
    with heedful.open(":memory:") as store:
        populate(store)
        yield store


def test_a_sound_store_passes_and_is_not_changed(store, url):
    assert store.check().to_dict() == {"ok": True, "notes": 0, "problems": []}
    populate(store)
    store.retract("monday")
    store.relabel("vpn", clear="credential")
    store.relabel("broom", level="warn")
    store.remember("The van is red", contradicts=["not written yet"])
    store.namespace(("default", "ines")).forget(everything=True)
    store.reindex()
    before = rows_of(url)
    assert store.check().problems == ()
    assert rows_of(url) == before


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_found_and_named(sample, url, cli, damage):
    sample.copy(url)
    run_sql(url, damage)
    ran = cli("check")
    assert ran.status == 1
    assert DAMAGE[damage] in ran.out
    assert PASSWORD not in ran.out + ran.err


@pytest.mark.parametrize("table", [table.name for table in schema.tables() if table.name != "meta"])
def test_the_loss_of_any_table_is_found(sample, path, table):
    sample.copy(path)
    with heedful.open(path) as store:
        run_sql(path, f"DROP TABLE {table}")
        assert f"The table or index {table} is missing." in store.check().problems


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM passages WHERE is_rule = 1",
        "UPDATE passages SET signs = ~signs",
        "DROP INDEX passages_by_signs",
        "ALTER TABLE entries DISABLE TRIGGER follow_entries",
    ],
)
def test_damage_to_the_servers_search_indexes_is_found(sample, postgres_url, damage):
    sample.copy(postgres_url)
    run_sql(postgres_url, damage)
    with heedful.open(postgres_url) as store:
        assert len(store.check().problems) == 1


def test_an_overwritten_page_is_found(sample, path, cli):
    sample.copy(path)
    with closing(sqlite3.connect(path)) as connection:
        ((page,),) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'notes'")
        ((size,),) = connection.execute("PRAGMA page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    ran = cli("check")
    assert (ran.status, "finds the file damaged" in ran.out) == (1, True)
    assert "damaged" in cli("backup", path.with_name("night.db")).err
    assert not path.with_name("night.db").exists()


def test_a_garbled_secret_is_reported_and_not_quoted(sample, path, cli):
    sample.copy(path)
    run_sql(path, "UPDATE spans SET value = value || CAST(x'ff' AS TEXT)")
    assert "spans cannot be read" in cli("check").out
    failed = cli("backup", path.with_name("night.db")).err
    assert str(path) in failed
    assert PASSWORD not in failed
