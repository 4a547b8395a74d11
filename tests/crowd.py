"""Run as a script: forks clients that do everything at once in one tree of namespaces. Prints what each achieved."""

import json
import multiprocessing
import random
import sys
from collections import Counter
from contextlib import suppress

from sample_store import RULE, WordHashes

import heedful

HOMES = [("firm",), ("firm", "ada"), ("firm", "ada", "bot"), ("firm", "ben"), ("firm", "ben"), ("shop",)]
ROUNDS = 12
USES, TOTAL, PRICE = 17, 100, 7
RULE_NOTE = {"text": "Never delete the ledger", "labels": RULE, "source": "operator"}
SECRET = "Crowd{}-Mesh-2026"


def _client(store, number, start, results):
    own, chance, done = store.namespace(HOMES[number]), random.Random(number), Counter()
    scratch = store.namespace((*HOMES[number], f"scratch {number}"))

    def call(tool, **arguments):
        decision = own.authorize(tool, arguments, agent="clerk")
        done[tool] += bool(decision)
        # Another client may have answered it first.
        with suppress(heedful.NotFoundError):
            if decision.request_id:
                store.namespace(HOMES[number][0]).deny(decision.request_id, nested=True)

    def write():
        own.remember("The kiln is hot", id=(name := f"kiln {number} {done['kilns']}"))
        done["kilns"] += 1
        assert name in found_kilns(own)

    def erase():
        scratch.remember(**RULE_NOTE)
        scratch.forget(everything=True)

    steps = [
        write,
        lambda: call("send_email", to="ines@example.com"),
        lambda: call("pay_invoice", amount=PRICE),
        lambda: call("create_ticket", title="Glaze"),
        lambda: own.revoke(own.grant(agent="nobody").id),
        lambda: own.recall("What is the VPN password?"),
    ]
    once = [
        erase,
        lambda: own.remember(f"The VPN password is {SECRET.format(number)}"),
        lambda: own.remember(f"Ines wrote {SECRET.format(0)} on the board", id=f"board {number}"),
        lambda: own.retract(own.remember(**RULE_NOTE, id=f"rule {number}").id),
        lambda: own.forget(own.remember("A note written by mistake", id=f"mistake {number}").id),
    ]
    start.wait()
    for step in chance.sample(work := steps * ROUNDS + once * 2, len(work)):
        step()
    start.wait()
    # What it holds in memory was built while all the others wrote.
    results.put({"number": number, "done": done, "found": found_kilns(own)})


def found_kilns(store):
    return sorted(note.id for note in store.recall("kiln", k=100).evidence if note.id.startswith("kiln"))


def main(url):
    forks = multiprocessing.get_context("fork")
    start, results = forks.Barrier(len(HOMES), timeout=120), forks.SimpleQueue()
    with heedful.open(url, namespace="firm", embedder=WordHashes()) as store:
        store.grant(tool="send_email", uses=USES)
        store.grant(tool="pay_invoice", max_total=TOTAL)
        store.grant(tool="create_ticket")
        # The models are loaded once for all.
        store.namespace("first").remember(f"The VPN password is {SECRET.format('')}")
        store.namespace("first").recall("What is the VPN password?")
        clients = [forks.Process(target=_client, args=(store, number, start, results)) for number in range(len(HOMES))]
        for client in clients:
            client.start()
        for client in clients:
            client.join()
    assert not any(client.exitcode for client in clients)
    print(json.dumps([results.get() for _ in clients]))


if __name__ == "__main__":
    main(sys.argv[1])
