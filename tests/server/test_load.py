"""Many clients at once. HEEDFUL_TEST_LOAD_SECONDS sets how long; run with -s to see the figures."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from servers import ok, serving

import heedful

CLIENTS = 32
NAMESPACES = 4
USES = 20


@pytest.mark.slow
def test_32_clients_get_no_error_and_lose_no_write(url):
    seconds, waits = float(os.environ.get("HEEDFUL_TEST_LOAD_SECONDS", "3")), []

    def work(number):
        client, written, allowed = clients[number], {}, 0

        def send(method, route, **sent):
            start = time.monotonic()
            response = client.request(method, f"/v1/{route}", **sent)
            waits.append(time.monotonic() - start)
            return ok(response)

        while not written or time.monotonic() < deadline:
            id = f"{number}-{len(written)}"
            written[id] = send("POST", "remember", json={"id": id, "text": f"Crate {id} holds maps"})["text"]
            assert send("GET", "note", params={"id": id})["text"] == written[id]
            assert send("POST", "recall", json={"query": "Which crate holds maps?"})["evidence"]
            allowed += (
                send("POST", "authorize", json={"tool": "ship", "arguments": {"crate": id}})["verdict"] == "allow"
            )
        return written, allowed

    with serving(url) as server:
        server.store.namespace("depot").grant(tool="ship", uses=USES)
        tenants = [server.tenant(f"depot/{number}") for number in range(NAMESPACES)]
        clients = [server.client(tenants[number % NAMESPACES].operator.secret) for number in range(CLIENTS)]
        ok(clients[0].get("/health"))
        deadline = time.monotonic() + seconds
        with ThreadPoolExecutor(CLIENTS) as pool:
            results = list(pool.map(work, range(CLIENTS)))
        # What was acknowledged must not depend on a clean stop.
        server.process.kill()

    assert sum(allowed for _, allowed in results) == USES
    with heedful.open(url) as store:
        for number in range(NAMESPACES):
            expected = {id: text for written, _ in results[number::NAMESPACES] for id, text in written.items()}
            assert {note.id: note.text for note in store.namespace(("depot", str(number))).list()} == expected
        assert store.check().problems == ()
    cuts = statistics.quantiles(waits, n=100)
    print(f"\n{len(waits)} requests, {len(waits) // 4} writes; median {cuts[49]:.2f} s, 99th centile {cuts[98]:.2f} s")
