import shutil
import sqlite3
import subprocess
import sys

import pytest
from sample_store import FIXTURES

import heedful
from heedful.backends.migrations import FORMAT

MOUNT = 'mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@"'


@pytest.fixture
def mounted(tmp_path):
    """Runs a command for which the folder `backups` is a read-only mount."""
    (tmp_path / "backups").mkdir()
    start = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path / "backups"]
    if not shutil.which("unshare") or subprocess.run([*start, "true"], capture_output=True).returncode:
        pytest.skip("needs Linux, with the right to mount in a namespace of its own")
    return lambda *words: subprocess.run([*start, sys.executable, *words], capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, FORMAT])
@pytest.mark.parametrize("logs", [(), ("-wal",), ("-wal", "-shm")])
def test_a_backup_on_a_read_only_mount_is_checked_and_restored(mounted, tmp_path, number, logs):
    live, backup = shutil.copy(FIXTURES / f"format-{number}.db", tmp_path / "live.db"), tmp_path / "backups/night.db"
    writer = sqlite3.connect(live, isolation_level=None)
    writer.execute("UPDATE notes SET body = replace(body, 'green', 'black') WHERE id = 'tea'")
    for ending in ("", *logs):
        shutil.copy(f"{live}{ending}", f"{backup}{ending}")
    writer.close()
    script = """
import sys, heedful
from heedful.cli import main
assert main(["check", "--store", sys.argv[1]]) == main(["copy", *sys.argv[1:]]) == 0
with heedful.open(sys.argv[1]) as store:
    assert store.check().ok
    store.grant(tool="sweep")
"""
    ran = mounted("-c", script, backup, tmp_path / "restored.db")
    assert "it or its folder is read-only" in ran.stderr.splitlines()[-1], ran.stderr
    assert "store.grant" in ran.stderr or "in grant" in ran.stderr, ran.stderr
    with heedful.open(tmp_path / "restored.db", create=False) as restored:
        assert restored.check().ok
        assert ("black" if logs else "green") in restored.namespace(("default", "ines")).get("tea").text


def test_checking_or_copying_an_older_file_does_not_upgrade_it(path, cli):
    shutil.copy(FIXTURES / "format-1.db", path)
    assert cli("check", "--json").json["ok"]
    assert cli("backup", path.with_name("night.db")).status == cli("copy", path.with_name("new.db")).status == 0
    assert path.read_bytes() == (FIXTURES / "format-1.db").read_bytes()
    assert sorted(one.name for one in path.parent.glob("*.db*")) == ["memory.db", "new.db", "night.db"]


def test_a_store_opened_to_read_follows_writes_and_takes_none(store, url):
    with heedful.open(url, read_only=True) as reader:
        store.grant(tool="sweep")
        assert len(reader.grants()) == 1
        with pytest.raises(heedful.StoreError, match="read_only"):
            reader.grant(tool="mop")
