"""A program written against a release keeps working, and what a release stored opens whole."""

import gzip
import json
from pathlib import Path

import pytest
from promises import every_record, surface
from promises.every_record import SCHEMA, STORES, WRITTEN

import heedful
from heedful.backends.migrations import FORMAT

RELEASED = [line.split(": ", 1) for line in Path(__file__).with_name("released.txt").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("part", ["names", "commands", "json_keys", pytest.param("adapters", marks=pytest.mark.slow)])
def test_nothing_that_was_released_is_gone(part):
    for module in ("fastapi", "langchain", "agents", "pydantic_ai") if part == "adapters" else ():
        pytest.importorskip(module, reason="needs every adapter's extra")
    released = {item for name, item in RELEASED if name == part}
    assert len(released) > 100
    assert sorted(released - set(surface.PARTS[part]())) == []


def kept(number, ending):
    return gzip.decompress((STORES / f"format-{number}.{ending}.gz").read_bytes())


@pytest.fixture(params=range(1, FORMAT + 1))
def number(request):
    return request.param


@pytest.fixture
def old(number, url):
    if "://" in url:
        import psycopg

        server, _, schema = url.partition("schema=")
        with psycopg.connect(server.rstrip("?&"), autocommit=True) as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
            connection.execute(kept(number, "sql").decode().replace(SCHEMA, schema))
    else:
        Path(url).write_bytes(kept(number, "db"))
    with heedful.open(url, clock=lambda: WRITTEN, create=False) as store:
        yield store


def within(new, old):
    """The new value, without the keys that a later release has added."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: within(new[key], item) for key, item in old.items() if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(within, new, old))
    return new


def test_a_store_of_each_format_opens_whole(old, number):
    before = json.loads(kept(number, "json"))
    assert within(json.loads(json.dumps(every_record.shown(old))), before) == before
    assert old.check().problems == ()


def test_and_it_still_decides_as_it_did(old, number):
    def verdict(tool, **arguments):
        return old.authorize(tool, arguments, agent="clerk").verdict

    assert old.recall("Where is the broom?").evidence[0].text == "The broom is in the kitchen"
    assert old.namespace(every_record.CHILD).recall("delete the ledger").action == "block"
    assert "LabMesh-2026" in old.reveal(old.get("vpn").handles[0])
    assert (verdict("pay_invoice", amount=41), verdict("pay_invoice", amount=40)) == ("verify_first", "allow")
    assert [verdict("order_stock", item="string") for _ in range(2)] == ["allow", "verify_first"]
    assert verdict("send_email", to="x@rival.example") == "block"
    old.grant(tool="cancel_order")
    assert verdict("cancel_order", id="A7") == "verify_first"
    assert "ORD-123456" not in old.remember("Parcel ORD-123456 is late").text
    if number >= 2:
        assert verdict("book_delivery") == "block"
