import asyncio
import json
from datetime import UTC, date, datetime, timedelta, timezone
from typing import TypedDict

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful
from heedful import formats
from heedful.integrations.item_values import from_note, to_note

pytest.importorskip("langgraph", reason='needs the extra: pip install ".[langchain]"')

from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from heedful.integrations.langgraph import HeedfulStore

ANA, BO = ("memories", "ana"), ("memories", "bo")

namespaces = st.lists(st.sampled_from(["a", "ab", 'a"', "%"]), min_size=1, max_size=3).map(tuple)
keys = st.sampled_from(["k1", "k2", "7"])
scalars = st.sampled_from([None, True, 0, 3, 2.5, "", "tea", "3", " two\nlines ", "a\r\n---\nb"])
values = st.fixed_dictionaries(
    {"n": st.integers(0, 3)},
    optional={"text": scalars, "tags": st.lists(scalars, max_size=2), "deep": st.fixed_dictionaries({"x": scalars})},
)
filters = st.sampled_from(
    [None, {"n": 1}, {"n": {"$gt": 0, "$lte": 2}}, {"text": {"$ne": "tea"}}, {"deep": {"x": 3}}, {"tags": []}]
)
prefixes = st.one_of(st.just(()), namespaces)
operations = st.one_of(
    st.builds(lambda *given: PutOp(*given), namespaces, keys, values),
    st.builds(lambda *given: PutOp(*given), namespaces, keys, st.one_of(st.none(), values)),
    st.builds(GetOp, namespaces, keys),
    st.builds(lambda *given: SearchOp(*given, limit=100), prefixes, filters),
)


def bare(result):
    if isinstance(result, list):
        return sorted(map(bare, result))
    return result and (result.namespace, result.key, json.dumps(result.value), getattr(result, "score", None))


@given(st.lists(st.lists(operations, min_size=1, max_size=4), min_size=3, max_size=8), st.sampled_from([None, "acme"]))
def test_it_answers_as_the_in_memory_store_does(batches, root):
    with heedful.open(":memory:", namespace=root) as store:
        ours, theirs = HeedfulStore(store), InMemoryStore()
        for batch in [*batches, [SearchOp((), limit=100)]]:
            assert list(map(bare, ours.batch(batch))) == list(map(bare, theirs.batch(batch)))
        # It also lists the namespaces that were only read, or are now empty.
        tidy = InMemoryStore()
        tidy.batch([PutOp(item.namespace, item.key, item.value) for item in theirs.search((), limit=100)])
        for asked in ({}, {"prefix": ("a",)}, {"suffix": ("*", "a")}, {"max_depth": 1}, {"offset": 1, "limit": 2}):
            assert ours.list_namespaces(**asked) == tidy.list_namespaces(**asked)


@given(
    st.dictionaries(
        st.text("a_ \n:", max_size=3),
        st.recursive(
            st.one_of(st.none(), st.booleans(), st.integers(), st.text("a-\n :", max_size=8)),
            lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "b"]), inner),
        ),
    )
)
def test_a_value_survives_being_a_note(value):
    assert from_note(*to_note(value)) == value


def test_pages_come_in_the_same_order(store):
    ours, theirs = HeedfulStore(store), InMemoryStore()
    for one in (ours, theirs):
        for namespace, key in [(BO, "z"), (ANA, "y"), (BO, "a"), (BO, "z"), (("memories2",), "x")]:
            one.put(namespace, key, {"text": f"Shelf {key}"})
    for offset in range(4):
        pages = [[bare(item) for item in one.search(("memories",), offset=offset, limit=2)] for one in (ours, theirs)]
        assert pages[0] == pages[1]


def test_a_query_ranks_within_and_across_namespaces(store):
    ours = HeedfulStore(store)
    ours.put(ANA, "tea", {"content": "Takes oat milk in tea"})
    ours.put(ANA, "hidden", {"content": "The boat's name is on the stern"}, index=False)
    ours.put(ANA, "ferry", {"content": "Takes the ferry boat to work"})
    ours.put(BO, "boat", {"content": "The boat is called Quillwort", "year": 2030})
    found = ours.search(("memories",), query="What is the boat called?")
    assert [item.key for item in found][:2] == ["boat", "ferry"] and len(found) == 4
    assert found[0].score > found[1].score and {item.key: item.score for item in found}["hidden"] is None
    assert [item.key for item in ours.search(ANA, query="milk", limit=1)] == ["tea"]
    assert [item.key for item in ours.search((), query="milk", filter={"year": {"$gte": 2030}})] == ["boat"]


def test_secrets_come_back_as_handles_wherever_they_stand(store, token):
    ours = HeedfulStore(store)
    ours.put(ANA, "ci", {"site": "ci", "auth": [{"note": f"use {token}"}], "db_password": "LabMesh-2026", "n": 2})
    value = ours.get(ANA, "ci").value
    own = store.namespace(ANA)
    assert (value["site"], value["n"], own.reveal(value["db_password"])) == ("ci", 2, "LabMesh-2026")
    shown = repr([value, ours.search(ANA, query="CI token"), list(own.list())])
    assert token not in shown and "LabMesh" not in shown
    assert ours.search(ANA, filter={"db_password": "LabMesh-2026"}) == []

    ours.put(ANA, "ci", value | {"n": 3})
    assert own.reveal(ours.get(ANA, "ci").value["db_password"]) == "LabMesh-2026"
    ours.delete(ANA, "ci")
    assert own.get("ci") is None


def test_what_an_operator_withholds_has_no_second_copy(store):
    ours = HeedfulStore(store)
    ours.put(ANA, "k", {"city": "Oslo", "plan": "Marram", "size": 4})
    store.namespace(ANA).relabel("k", mark="confidential", span="Marram\nsize: 4")
    (handle,) = store.namespace(ANA).get("k").handles
    assert ours.get(ANA, "k").value == {"city": "Oslo", "plan": handle, "size": handle}
    assert "Marram" not in repr(store.namespace(ANA).get("k"))


def test_it_stays_inside_the_stores_namespace_and_below_peoples_notes(store):
    store.namespace("acme").remember("The office is in Leith", id="office")
    store.namespace(("acme", "ana")).remember("Ana takes oat milk", id="milk")
    store.namespace(("acme2", "bo")).remember("Bo takes tea")
    ours = HeedfulStore(store.namespace("acme"))
    assert [(item.namespace, item.value) for item in ours.search((), query="office")] == [
        (("ana",), {"content": "Ana takes oat milk"})
    ]
    assert ours.get(("ana",), "office") is None
    ours.delete(("ana",), "office")
    with pytest.raises(heedful.RefusedError):
        ours.delete(("ana",), "milk")


def test_an_imported_langgraph_store_is_served(store, tmp_path):
    old = InMemoryStore()
    old.put(ANA, "k1", {"content": "Takes oat milk"})
    (dump := tmp_path / "old.json").write_text(json.dumps([item.dict() for item in old.search(())]))
    store.import_records(formats.read(dump), source="agent")
    assert HeedfulStore(store).get(ANA, "k1").value["content"] == "Takes oat milk"


@pytest.mark.parametrize("bad", [PutOp(BO, "k", {"x": object()}), PutOp((), "k", {}), PutOp(BO, "k", {}, ttl=1)])
def test_a_bad_write_stops_its_batch(store, bad):
    ours = HeedfulStore(store)
    with pytest.raises(heedful.InputError):
        ours.batch([PutOp(ANA, "k", {"text": "tea"}), bad])
    assert ours.search(()) == []


def test_in_a_graph(store, token):
    class State(TypedDict):
        said: str

    async def node(state, runtime):
        await runtime.store.aput(ANA, "ci", {"text": state["said"]})
        return {"said": (await runtime.store.asearch(ANA, query="CI token"))[0].value["text"]}

    graph = StateGraph(State).add_node(node).add_edge(START, "node").compile(store=HeedfulStore(store))
    assert asyncio.run(graph.ainvoke({"said": f"The CI token is {token}"}))["said"].startswith("The CI token is [cred")


def test_times_come_back_as_they_were_given_and_can_be_filtered(store):
    due = datetime(2031, 3, 4, 9, 30, tzinfo=timezone(timedelta(hours=9)))
    value = {"text": "Fire the kiln", "due": due, "days": [date(2031, 3, 5)], "seen": datetime(2031, 3, 1, 8, 0, 0, 5)}
    items = HeedfulStore(store)
    items.put(ANA, "kiln", value | {"written": due.isoformat()})
    assert repr(items.get(ANA, "kiln").value) == repr(value | {"written": due.isoformat()})
    for wanted in (due.astimezone(UTC), due.isoformat(), {"$gt": date(2031, 3, 3)}, {"$lte": "2031-04"}):
        assert len(items.search(ANA, filter={"due": wanted})) == 1
    assert items.search(ANA, filter={"due": {"$gt": datetime(2031, 3, 4, 1, tzinfo=UTC)}}) == []
