"""Who waits for whom on Postgres, by the server's own account."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import crowd
import pytest
from sample_store import PASSWORD, WordHashes

import heedful
from heedful import backends
from heedful.backends.tables import trail, versions
from heedful.backends.tables.changes import changing

ADA, BEN = ("firm", "ada"), ("firm", "ben")


@pytest.fixture
def firm(postgres_url):
    with heedful.open(postgres_url, namespace="firm", embedder=WordHashes()) as store:
        store.grant(tool="send_email", uses=5)
        for home in (("firm",), ADA, BEN):
            store.namespace(home).remember("The kiln is hot")
        yield store


@pytest.fixture
def other(firm, postgres_url):
    with closing(backends.connect(postgres_url)) as backend:
        yield backend


@pytest.fixture
def held(postgres_url, postgres_admin):
    """Stops a call just before its commit, with all that it has locked. Gives a test of whether other work waits."""

    @contextmanager
    def hold(namespace, call):
        with (
            ThreadPoolExecutor() as pool,
            heedful.open(postgres_url, namespace=namespace, embedder=WordHashes()) as own,
        ):
            started, backend = [], own._scope.parts.backend
            with backend.write(*[namespace] * bool(call)) as transaction:
                if call:
                    call(own)
                holder = transaction.execute("SELECT pg_backend_pid()")[0]

                def waits(work):
                    started.append(pool.submit(work))
                    blocked = "SELECT 1 FROM pg_locks WHERE NOT granted AND %s = ANY(pg_blocking_pids(pid))"
                    while not started[-1].done():
                        if postgres_admin.execute(blocked, holder).fetchall():
                            return True
                        time.sleep(0.005)
                    return False

                yield waits
            for work in started:
                work.result()

    return hold


def write_much(store):
    store.remember(f"The VPN password is {PASSWORD}")
    store.remember("Never delete the ledger", labels={"memory_type": "policy"})
    store.revoke(store.grant(agent="clerk").id)
    store.add_token("clerk")


def test_a_recall_waits_for_no_writer_even_of_the_whole_store(firm, held):
    with held(ADA, None) as waits:
        assert not waits(lambda: firm.namespace(ADA).recall("kiln"))
        assert firm.namespace(ADA).log(limit=1)[0].event == "recall"
        assert waits(lambda: firm.namespace("shop").remember("The shop shuts at six"))


def test_writers_in_other_namespaces_go_on(firm, held):
    with held(ADA, write_much) as waits:
        for store in (firm.namespace(BEN), firm.namespace("shop")):
            assert not waits(lambda store=store: write_much(store))
            assert not waits(lambda store=store: store.authorize("send_email", {"to": "ines@example.com"}))
            assert not waits(lambda store=store: store.approve(store.authorize("pay", {"amount": 5}).request_id))
            assert not waits(lambda store=store: store.forget(everything=True))
        assert not waits(lambda: firm.authorize("send_email", {"to": "ines@example.com"}))
        assert not waits(lambda: firm.namespace(ADA).recall("kiln"))
    assert firm.check().problems == ()


@pytest.mark.parametrize("home", [("firm",), ADA, (*ADA, "bot")])
def test_a_writer_that_could_share_a_secret_with_it_waits(firm, held, home):
    with held(ADA, write_much) as waits:
        assert waits(lambda: firm.namespace(home).remember(f"Ines wrote {PASSWORD} on the board", id="board"))
    assert (PASSWORD in firm.namespace(home).get("board").text) == (home == ("firm",))


def test_a_grant_s_last_use_goes_to_one_of_two_namespaces(firm, held):
    firm.grant(tool="create_ticket", uses=1)
    decisions = []
    with held(ADA, lambda ada: decisions.append(ada.authorize("create_ticket"))) as waits:
        assert waits(lambda: decisions.append(firm.namespace(BEN).authorize("create_ticket")))
    assert [one.verdict for one in decisions] == ["allow", "verify_first"]


def test_a_write_that_will_not_wait_fails_only_where_another_is_in_its_way(firm, other):
    backend = firm._scope.parts.backend
    with other.write(ADA):
        with backend.write(BEN, wait=False):
            pass
        for home in (("firm",), ADA, (*ADA, "bot")):
            with pytest.raises(heedful.StoreError, match="another writer"), backend.write(home, wait=False):
                pass


def test_an_inner_write_stays_within_the_outer_one(other):
    with other.write(ADA), other.write((*ADA, "bot")), other.append():
        with pytest.raises(RuntimeError), other.write(BEN):
            pass
        with pytest.raises(heedful.StoreError), other.write(("firm",), wait=False):
            pass


def test_a_write_to_many_namespaces_locks_the_one_above_them(firm, other):
    with other.write(*(("firm", str(number)) for number in range(500))) as transaction:
        sql = "SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'"
        assert transaction.execute(sql) == [(2,)]
        with pytest.raises(heedful.StoreError), firm._scope.parts.backend.write(("firm", "7"), wait=False):
            pass


def test_a_sweep_passes_over_the_rows_that_a_writer_is_at(firm, other):
    with other.write(ADA) as transaction:
        transaction.execute("UPDATE trail SET actor = actor WHERE namespace = ?", (json.dumps(ADA),))
        trail.delete_before(firm._scope.parts.backend, firm._scope.now())
    assert [bool(firm.namespace(home).log()) for home in (ADA, BEN)] == [True, False]


def test_stamps_rise_though_a_writer_s_clock_is_behind(other, monkeypatch):
    def stamp_from_the_past():
        monkeypatch.setattr(versions, "_last_given", 0)
        with other.write(ADA) as transaction, changing(transaction, name) as changes:
            return changes.stamp

    name = json.dumps(ADA)
    monkeypatch.setattr(versions.time, "time_ns", lambda: 0)
    with other.read() as transaction:
        before = versions.current(transaction, [name])[name].changed
    after = stamp_from_the_past()
    with other.write(ADA) as transaction:
        versions.erase_namespace(transaction, name)
    assert before < after < stamp_from_the_past()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_crowd_of_processes_keeps_grants_exact_and_seals_right_with_no_deadlock(postgres_url, postgres_admin):
    def deadlocks():
        return postgres_admin.execute("SELECT sum(deadlocks) FROM pg_stat_database").fetchone()

    before = deadlocks()
    ran = subprocess.run([sys.executable, crowd.__file__, postgres_url], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    clients = json.loads(ran.stdout)
    allowed = {
        "send_email": crowd.USES,
        "pay_invoice": crowd.TOTAL // crowd.PRICE,
        "create_ticket": crowd.ROUNDS * sum(home[0] == "firm" for home in crowd.HOMES),
    }
    assert {tool: sum(one["done"][tool] for one in clients) for tool in allowed} == allowed
    with heedful.open(postgres_url, namespace="firm", embedder=WordHashes()) as store:
        assert {one.tool: one.used for one in store.grants(ended=True) if one.tool} == allowed
        assert store.check().problems == ()
        assert not any(crowd.SECRET.format(0) in note.text for note in store.list(nested=True))
        for one in clients:
            assert one["found"] == crowd.found_kilns(store.namespace(crowd.HOMES[one["number"]]))
    assert deadlocks() == before
