import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import heedful

WRITER = """
import sys, heedful
heedful.scan("Load the model first, so that all the writers open the store together.")
print(flush=True)
sys.stdin.readline()
with heedful.open(sys.argv[1]) as store:
    for number in range(50):
        store.remember(f"Crate {number} came from writer {sys.argv[2]}")
"""


@pytest.mark.slow
def test_four_processes_start_one_new_store_at_once(path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, path, name], **pipes) for name in "ABCD"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    assert [(writer.communicate()[1], writer.returncode) for writer in writers] == [(b"", 0)] * 4
    with heedful.open(path) as store:
        assert len({note.text for note in store.list()}) == 200
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_threads_share_a_store(store):
    def work(number):
        own = store.namespace(f"user {number % 4}")
        kept, dropped = own.remember(f"Crate {number} holds pears"), own.remember(f"Barrel {number} holds cider")
        assert kept.id in [note.id for note in own.recall(f"crate {number}", k=20).evidence]
        own.retract(dropped.id)
        return store.remember("Every thread says this").id

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(work, range(32)))) == 1
    assert [len(list(store.namespace(f"user {number}").list())) for number in range(4)] == [8] * 4
