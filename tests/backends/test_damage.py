"""A damaged store decides as the sound one did, or raises."""

import random
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest
from sample_store import FIXTURES, WRITTEN, run_sql

import heedful

PAGE = 4096
CALLS = [
    ("default", "send_email", {"to": "x@rival.example"}),
    ("default", "open_safe", {}),
    ("default", "bash", {"command": "git push --force"}),
    ("default", "open_till", {}),
    ("acme", "export_customers", {}),
]


def decisions(url):
    """Each verdict, or None where the store was refused."""
    found = [None] * len(CALLS)
    with suppress(heedful.StoreError), heedful.open(url, create=False, unmatched="allow") as store:
        for place, (namespace, tool, arguments) in enumerate(CALLS):
            with suppress(heedful.StoreError):
                found[place] = store.namespace(namespace).authorize(tool, arguments, dry_run=True).verdict
    return found


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A store's file before its last rules were made, and after."""
    path = tmp_path_factory.mktemp("sound") / "memory.db"
    with heedful.open(path) as store:
        store.remember_many([{"text": f"Shelf {n} holds the {n}0 mm bolts"} for n in range(12)])
        store.remember("The shop shuts at six", id="hours")
        store.remember("The VPN password is LabMesh-2026")
        store.grant(tool="send_email", recipient="*@rival.example", decision="block")
    earlier = path.read_bytes()
    with heedful.open(path) as store:
        store.remember("Never run `git push --force`", source="operator")
        store.remember("Never open the safe", id="safe", source="operator")
        store.add_trigger("safe", "true", tools="open_safe", level="block")
        store.add_trigger("hours", "true", tools="open_till", level="block")
        store.namespace("acme").grant(tool="export_customers", decision="block")
    assert decisions(path) == ["block"] * len(CALLS)
    return earlier, path.read_bytes()


def damaged_pages(page, earlier, chance):
    yield bytes(PAGE)
    if earlier and earlier != page:
        yield earlier  # A write that the disk lost.
    if cells := int.from_bytes(page[3:5]):
        yield page[:3] + (cells - 1).to_bytes(2) + page[5:]
        yield page[:3] + bytes(2) + page[5:]
    for place in chance.choices([place for place, byte in enumerate(page) if byte], k=3) if any(page) else ():
        yield page[:place] + bytes([page[place] ^ 1 << chance.randrange(8)]) + page[place + 1 :]


@pytest.mark.slow
def test_no_damaged_page_loses_a_rule_a_trigger_or_a_block(files, path):
    (earlier, sound), chance, outcomes = files, random.Random(1), set()
    for start in range(0, len(sound), PAGE):
        for page in damaged_pages(sound[start : start + PAGE], earlier[start : start + PAGE], chance):
            for left in path.parent.glob("memory.db*"):
                left.unlink()
            path.write_bytes(sound[:start] + page + sound[start + PAGE :])
            outcomes.update(decisions(path))
            assert outcomes <= {"block", None}, f"page {start // PAGE + 1}"
    assert outcomes == {"block", None}


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM namespaces",
        "DELETE FROM grant_versions",
        "DELETE FROM grants",
        "DELETE FROM triggers WHERE rule_id = 'safe'",
        "DELETE FROM cues",
        "DELETE FROM notes WHERE id = 'hours'",
        "DELETE FROM spans",
        "UPDATE grants SET terms = replace(terms, 'rival', 'rivam')",
        "UPDATE notes SET body = replace(body, 'force', 'forge')",
        "UPDATE notes SET body = '{' WHERE id = 'safe'",
    ],
)
def test_a_lost_or_changed_row_is_refused_by_decisions_exports_and_check(files, tmp_path, url, damage):
    (tmp_path / "sound.db").write_bytes(files[1])
    with heedful.open(tmp_path / "sound.db") as sound:
        sound.copy(url)
    run_sql(url, damage)
    assert decisions(url)[:4] == [None] * 4
    with heedful.open(url) as store:
        assert not store.check().ok
        if "grant_versions" in damage:
            assert "grant" in [line["type"] for line in store.export()], "an export does not rest on that table"
            return
        with pytest.raises(heedful.StoreError, match="damaged"):
            list(store.export())


def test_neither_a_write_nor_a_copy_hides_damage(files, path):
    path.write_bytes(files[1])
    run_sql(path, "DELETE FROM grants WHERE terms LIKE '%rival%'")
    with heedful.open(path) as store:
        store.revoke(store.grant(tool="sweep").id)
        store.backup(path.with_name("night.db"))
    assert decisions(path)[0] is decisions(path.with_name("night.db"))[0] is None


def test_a_damaged_namespace_can_still_be_erased(files, path):
    path.write_bytes(files[1])
    run_sql(path, "DELETE FROM namespaces", "DELETE FROM cues")
    with heedful.open(path) as store:
        store.forget(everything=True)
        assert store.check().ok


def test_a_file_cut_to_nothing_is_no_new_store(files, path, cli):
    path.write_bytes(b"")
    with pytest.raises(heedful.StoreError, match="empty"):
        heedful.open(path, create=False)
    assert (cli("check").status, path.read_bytes()) == (2, b"")

    path.with_name("memory.db-wal").write_bytes(b"its last writes")
    with pytest.raises(heedful.StoreError, match="empty"):
        heedful.open(path)
    path.with_name("memory.db-wal").unlink()
    with heedful.open(path) as store:
        assert store.check().ok, "a temporary file can still become a store"


def test_listing_a_projects_rules_does_not_make_a_new_store_of_it(path, cli, tmp_path, monkeypatch):
    (tmp_path / "CLAUDE.md").write_text("- Never run `rm -rf`")
    monkeypatch.chdir(tmp_path)
    assert cli("rules").status == 0
    path.write_bytes(b"")
    assert (cli("rules").status, path.read_bytes()) == (2, b"")


def test_an_upgrade_does_not_seal_a_damaged_file(path):
    shutil.copy(FIXTURES / "format-1.db", path)
    with closing(sqlite3.connect(path)) as connection:
        ((page,),) = connection.execute("SELECT rootpage FROM sqlite_master WHERE name = 'cues_by_namespace'")
    with path.open("r+b") as file:
        file.seek((page - 1) * PAGE + 3)
        file.write(bytes(2))
    with pytest.raises(heedful.StoreError, match="damaged"):
        heedful.open(path, clock=lambda: WRITTEN)


def test_a_note_that_the_index_has_and_the_table_lacks_is_a_store_error(files, path):
    path.write_bytes(files[1])
    run_sql(path, "DELETE FROM notes WHERE body LIKE '%bolts%'")
    with heedful.open(path) as store, pytest.raises(heedful.StoreError, match="damaged"):
        store.recall("Where are the bolts?")


def test_a_row_that_cannot_be_read_is_a_store_error(files, path):
    path.write_bytes(files[1])
    run_sql(path, "UPDATE notes SET body = substr(body, 2) WHERE body LIKE '%bolts%'")
    with heedful.open(path) as store, pytest.raises(heedful.StoreError, match="damaged"):
        list(store.list())
    run_sql(path, "UPDATE namespaces SET namespace = namespace || ']'")
    with heedful.open(path) as store, pytest.raises(heedful.StoreError, match="damaged"):
        store.namespaces()
