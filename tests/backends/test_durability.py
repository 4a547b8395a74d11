import json
import os
import subprocess
import sys
from contextlib import closing

import killed_writers
import pytest
from sample_store import RULE, WordHashes

import heedful
from heedful import backends

KILLS = 200


def state_of(store):
    notes = list(store.list(status="all"))
    return {
        "trail": [(entry.event, entry.subject in [note.id for note in notes]) for entry in store.log(limit=1000)],
        "notes": [(note.id, note.status, note.metadata, len(note.handles)) for note in notes],
        "history": [[event.kind for event in store.history(note.id)] for note in notes],
        "grants": [grant.agent for grant in store.grants()],
        "found": sorted(note.id for note in store.recall("kiln password ledger", k=100).evidence),
    }


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork, to start 200 writers quickly")
@pytest.mark.slow
def test_a_killed_writer_loses_nothing_acknowledged_and_leaves_nothing_half_done(url):
    ran = subprocess.run([sys.executable, killed_writers.__file__, url, str(KILLS)], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    writers = json.loads(ran.stdout)
    assert len(writers) == KILLS
    assert sum(writer["writing"] for writer in writers) >= KILLS // 10, "too few kills fell inside a transaction"

    whole_states = []
    with heedful.open(":memory:", embedder=WordHashes()) as reference:
        for steps in range(max(writer["acknowledged"] for writer in writers) + 2):
            undisturbed = reference.namespace(f"{steps} steps")
            for number in range(steps):
                killed_writers.step(undisturbed, number)
            whole_states.append(state_of(undisturbed))

    with heedful.open(url, embedder=WordHashes()) as store:
        # This waits for the last writer's commit, if the server is still at it.
        store.remember("The store still takes notes")
        assert store.check().problems == ()
        for number, writer in enumerate(writers):
            # The write in flight may have been committed before it could be acknowledged.
            assert state_of(store.namespace(f"writer {number}")) in whole_states[writer["acknowledged"] :][:2]


def test_another_process_s_changes_are_seen_on_the_next_call(url):
    serve = (
        "import sys, heedful\nstore = heedful.open(sys.argv[1])\nfor line in sys.stdin: exec(line); print(flush=True)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with heedful.open(url) as store, subprocess.Popen([sys.executable, "-c", serve, url], **pipes) as other:

        def elsewhere(line):
            print(line, file=other.stdin, flush=True)
            assert other.stdout.readline() == "\n"

        def found():
            return sorted(note.id for note in store.recall("kiln").evidence)

        def verdict():
            return store.authorize("delete_file", {"path": "ledger"}, agent="clerk").verdict

        store.remember("The kiln is in the yard", id="yard")
        assert (found(), verdict()) == (["yard"], "verify_first")
        elsewhere("store.remember('The kiln takes forty pots', id='pots'); grant = store.grant(agent='clerk')")
        assert (found(), verdict()) == (["pots", "yard"], "allow")
        elsewhere(f"store.remember('Never delete the ledger', id='rule', labels={RULE})")
        assert verdict() == "block"
        elsewhere("store.forget(['yard', 'rule'])")
        assert (found(), verdict()) == (["pots"], "allow")
        elsewhere("store.revoke(grant.id); store.retract('pots')")
        assert (found(), verdict()) == ([], "verify_first")
        elsewhere("store.forget(everything=True); store.remember('The kiln is new', id='new')")
        assert found() == ["new"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_store_opened_before_a_fork_serves_both_processes(url):
    script = """
import os, sys, heedful
with heedful.open(sys.argv[1]) as store:
    store.grant(agent="before")
    child = os.fork()
    for _ in range(30):
        store.grant(agent="parent" if child else "child")
    if child:
        assert os.waitpid(child, 0)[1] == 0
        print(len(store.grants()))
"""
    ran = subprocess.run([sys.executable, "-c", script, url], capture_output=True, text=True)
    assert ran.stdout == "61\n", ran.stderr


def test_a_write_waits_for_the_drive_itself(path):
    with closing(backends.connect(path)) as backend, backend.write() as transaction:
        assert [transaction.execute(f"PRAGMA {name}") for name in ("fullfsync", "synchronous")] == [[(1,)], [(2,)]]
