import shutil
import sqlite3
from contextlib import closing

import pytest
from sample_store import FIXTURES, PASSWORD, WRITTEN, populate, rows_of, run_sql

import heedful
from heedful.backends import maintenance, migrations, schema


def structure(path):
    with closing(sqlite3.connect(path)) as connection:
        return {name: (sql or "").split() for name, sql in connection.execute("SELECT name, sql FROM sqlite_master")}


def test_the_sample_has_rows_in_every_table(store, url):
    populate(store)
    assert [name for name, rows in rows_of(url).items() if not rows] == [], "add to sample_store.populate"


def test_no_table_is_missed(store, path):
    tables = {table.name: table for table in schema.tables()}
    listed = run_sql(path, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'")
    assert {row[0] for row in listed} == set(tables) == set(maintenance.EXPECTATIONS)
    by_namespace = {name for name, table in tables.items() if ("namespace", str) in table.columns}
    assert by_namespace == set(migrations.NAMESPACE_TABLES)


@pytest.mark.parametrize("number", range(1, migrations.FORMAT + 1))
def test_a_file_of_each_format_still_works(number, tmp_path, url):
    kept = shutil.copy(FIXTURES / f"format-{number}.db", tmp_path / "kept.db")
    heedful.open(tmp_path / "new.db").close()
    with heedful.open(kept) as old:
        assert structure(kept) == structure(tmp_path / "new.db"), "a change to the tables needs a migration step"
        old.copy(url)
    if number == migrations.FORMAT:
        assert all(rows_of(url).values())

    with heedful.open(url, clock=lambda: WRITTEN) as store:
        assert store.check().problems == ()
        assert store.recall("broom").evidence[0].text == "The broom is in the kitchen"
        assert "window" in store.recall("broom", as_of="2025-11-15").evidence[0].text
        assert [note.id for note in store.list(where={"tags": "箒"})] == ["broom"]
        assert PASSWORD in store.reveal(store.get("vpn").handles[0])
        assert store.namespace(("default", "ines")).recall("delete the ledger").action == "block"
        assert [one.id for one in store.reconciliations()] == ["days"]
        assert store.authorize("pay_invoice", {"amount": 41}, agent="clerk", dry_run=True).verdict == "verify_first"
        assert store.authorize("pay_invoice", {"amount": 40}, agent="clerk").verdict == "allow"
        store.approve(store.pending()[0].id)
        assert store.authorize("send_email", {"to": "ines@example.com"}, agent="clerk").verdict == "allow"
        assert "ORD-123456" not in store.remember("Parcel ORD-123456 is late").text
        assert store.remember("Deliveries come on Thursday").id == "thursday"


def test_a_later_format_is_refused_and_left_alone(store, url):
    run_sql(url, f"UPDATE meta SET value = '{migrations.FORMAT + 1}' WHERE name = 'format'")
    with pytest.raises(heedful.StoreError, match="Upgrade heedful"):
        heedful.open(url)


@pytest.mark.parametrize("fails", [False, True])
def test_a_migration_is_all_or_nothing(url, monkeypatch, fails):
    with heedful.open(url) as store:
        note = store.remember("The kiln cools overnight")
    step = "CREATE TABLE shelves (name {text}); " + ("CREATE TABLE notes (twice {text});" if fails else "")
    with monkeypatch.context() as later:
        later.setattr(migrations, "STEPS", (*migrations.STEPS, ("shelves", step)))
        later.setattr(migrations, "FORMAT", migrations.FORMAT + 1)
        if not fails:
            assert run_sql(url, "SELECT * FROM shelves") == []
            assert run_sql(url, "SELECT id FROM notes") == [(note.id,)]
            return
        with pytest.raises(heedful.StoreError):
            heedful.open(url)
    assert run_sql(url, "SELECT id FROM notes") == [(note.id,)]
    with pytest.raises(heedful.StoreError, match="shelves"):
        run_sql(url, "SELECT * FROM shelves")


def test_an_old_sqlite_is_refused_before_a_file_is_made(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(heedful.StoreError, match=r"3\.35 or later"):
        heedful.open(path)
    assert not path.exists()


@pytest.mark.parametrize("query", ["SELECT born FROM namespaces", "SELECT version FROM grant_versions"])
def test_a_process_of_format_1_that_still_runs_can_use_neither_rules_nor_grants(path, query):
    with closing(sqlite3.connect(shutil.copy(FIXTURES / "format-1.db", path))) as old:
        assert old.execute(query).fetchall()
        heedful.open(path).close()
        with pytest.raises(sqlite3.OperationalError):
            old.execute(query)
