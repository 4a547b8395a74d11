from concurrent.futures import ThreadPoolExecutor

import pytest
from sample_store import PASSWORD, populate, rows_of

import heedful


@pytest.fixture(params=["to sqlite", "to postgres"])
def target(request, tmp_path):
    return str(tmp_path / "copy.db") if request.param == "to sqlite" else request.getfixturevalue("new_postgres_url")()


def test_a_copy_has_every_row_and_goes_on_from_there(store, url, target, clock):
    populate(store)
    copied = store.copy(target)
    assert rows_of(target) == rows_of(url)
    assert (copied.notes, copied.rows) == (12, {name: len(rows) for name, rows in rows_of(url).items()})
    with heedful.open(target, clock=clock) as copy:
        for query in ("broom", "how do I get on the VPN?", "delete the ledger", "when are deliveries?"):
            here, there = store.recall(query), copy.recall(query)
            assert (there.action, there.reasons, there.context) == (here.action, here.reasons, here.context)
        copy.forget(copy.remember("This one must not get the erased note's key").id)
        assert copy.check()


def test_a_copy_never_merges(store, url, target):
    store.remember("The kiln cools overnight")
    with heedful.open(target) as other:
        other.grant(agent="clerk")
    before = rows_of(target), rows_of(url)
    for taken in (target, url):
        with pytest.raises(heedful.InputError, match="already in use"):
            store.copy(taken)
    assert (rows_of(target), rows_of(url)) == before


def test_a_copy_cut_short_leaves_nothing_and_can_be_run_again(store, url, target, tmp_path):
    def interrupt(rows):
        if rows > 20:
            raise KeyboardInterrupt

    populate(store)
    with pytest.raises(KeyboardInterrupt):
        store.copy(target, progress=interrupt)
    assert [file for file in tmp_path.iterdir() if not file.name.startswith("memory.db")] == []
    store.copy(target)
    assert rows_of(target) == rows_of(url)


def test_a_backup_is_one_moment_and_holds_up_no_writer(store, url, tmp_path):
    populate(store)
    before = rows_of(url)
    with ThreadPoolExecutor(1) as pool:
        store.backup(
            tmp_path / "backups" / "night.db",
            progress=lambda rows: pool.submit(store.remember, f"Crate {rows} arrived").result(timeout=60),
        )
    (file,) = (tmp_path / "backups").iterdir()
    assert (file.name, file.stat().st_mode & 0o777) == ("night.db", 0o600)
    assert rows_of(file) == before != rows_of(url)


@pytest.mark.parametrize("taken", ["night.db", "night.db-wal"])
def test_a_backup_overwrites_nothing(store, tmp_path, taken):
    (tmp_path / taken).write_text("precious")
    with pytest.raises(heedful.InputError, match="never overwritten"):
        store.backup(tmp_path / "night.db")
    assert (tmp_path / taken).read_text() == "precious"


@pytest.mark.parametrize("bad", ["", ":memory:", None, 7, "s3://bucket/memory.db", "a\0b", "folder", "file", "file/a"])
def test_a_bad_target_is_refused(bad, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").write_text("Not a store, but somebody's work.")
    with heedful.open(":memory:") as store:
        for method in (store.copy, store.backup):
            with pytest.raises(heedful.HeedfulError):
                method(bad)
    assert sorted(file.name for file in tmp_path.rglob("*")) == ["file", "folder"]


def test_back_up_and_restore_from_the_command_line(store, url, target, cli, tmp_path):
    populate(store)
    assert cli("backup", tmp_path / "night.db", "--json").json["notes"] == 12
    restored = cli("copy", tmp_path / "night.db", target)
    assert (restored.status, "12 notes" in restored.out, "@" in restored.out) == (0, True, False)
    assert PASSWORD not in restored.out + restored.err
    assert cli("check", "--store", target, "--json").json == {"ok": True, "notes": 12, "problems": []}
    assert rows_of(target) == rows_of(url)


def test_the_commands_refuse_what_would_mislead(url, cli, tmp_path):
    for command in (["backup", tmp_path / "night.db"], ["copy", tmp_path / "night.db"], ["check"]):
        assert "There is no store" in cli(*command).err
    cli("add", "The kiln cools overnight")
    assert "every namespace" in cli("backup", tmp_path / "night.db", "--namespace", "ines").err
    assert "source once" in cli("copy", url, tmp_path / "night.db", "--store", url).err
    assert not (tmp_path / "night.db").exists()
