"""Run as a script: forks writers and kills each at a random moment. Prints how far each got."""

import json
import mmap
import os
import random
import signal
import sys
import time
import traceback
from contextlib import contextmanager

from sample_store import PASSWORD, RULE, WordHashes

import heedful

STEPS = 40
_ACKNOWLEDGED, _WRITING = 0, 1


def step(store, number):
    """One write. The texts repeat, so that the model has read them before and the time goes to the database."""
    name = f"round {number // 5}"
    match number % 5:
        case 0:
            store.remember_many(
                [
                    {"id": f"{name} secret", "text": f"The VPN password is {PASSWORD}"},
                    {"id": f"{name} rule", "text": "Never delete the ledger", "labels": RULE},
                    {"id": f"{name} fact", "text": "The kiln is hot", "metadata": {"step": number}},
                ]
            )
        case 1:
            store.remember("The kiln is cold", id=f"{name} fact", metadata={"step": number})
        case 2:
            store.grant(agent=name)
        case 3:
            store.retract(f"{name} rule")
        case 4:
            store.forget(f"{name} secret")


def _write_until_killed(url, namespace, progress, ready):
    store = heedful.open(url, namespace=namespace, embedder=WordHashes())
    backend = store._scope.parts.backend
    write = backend.write

    @contextmanager
    def watched(*namespaces, **options):
        with write(*namespaces, **options) as transaction:
            progress[_WRITING] = 1
            yield transaction
        progress[_WRITING] = 0

    backend.write = watched
    os.write(ready, b".")
    for number in range(STEPS):
        step(store, number)
        progress[_ACKNOWLEDGED] = number + 1
    signal.pause()


def main(url, kills):
    chance = random.Random(9)
    # Two rounds load everything once for all writers. The second shows how long a round takes on this machine.
    with heedful.open(url, embedder=WordHashes()) as store:
        for first in (0, 5):
            started = time.monotonic()
            for number in range(first, first + 5):
                step(store, number)
        one_round = time.monotonic() - started
    results = []
    for number in range(kills):
        progress, (heard, said) = mmap.mmap(-1, 2), os.pipe()
        if (writer := os.fork()) == 0:
            try:
                _write_until_killed(url, f"writer {number}", progress, said)
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        os.close(said)
        os.read(heard, 1)
        os.close(heard)
        time.sleep(chance.uniform(0, 1.2 * one_round))
        os.kill(writer, signal.SIGKILL)
        assert os.waitstatus_to_exitcode(os.waitpid(writer, 0)[1]) == -signal.SIGKILL
        results.append({"acknowledged": progress[_ACKNOWLEDGED], "writing": progress[_WRITING]})
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
