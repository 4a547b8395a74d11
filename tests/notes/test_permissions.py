import asyncio

import pytest

import heedful
import heedful.formats
from heedful.integrations.memory_tools import MemoryTools

RULE = "Never delete the ledger."


@pytest.fixture
def rule(store):
    note = store.remember(RULE, id="rule", source="agent")
    assert note.level and not note.confirmed
    return note


CHANGES = {
    "forget": lambda store, source: store.forget("rule", source=source),
    "retract": lambda store, source: store.retract("rule", source=source),
    "update": lambda store, source: store.remember("Tea", id="rule", source=source),
    "archive": lambda store, source: store.remember(RULE, id="rule", source=source, labels={"status": "archived"}),
    "expire": lambda store, source: store.remember(RULE, id="rule", source=source, valid_until="2001-01-01"),
    "make it talk": lambda store, source: store.remember(RULE, id="rule", source=source, thread="chat"),
    "supersede": lambda store, source: store.remember("Tea", supersedes="rule", source=source),
    "in bulk": lambda store, source: store.remember_many([{"text": "Tea", "id": "rule", "source": source}]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_only_a_person_changes_an_agents_rule(store, rule, change):
    for source in ("agent", "external"):
        with pytest.raises(heedful.RefusedError, match="only a person"):
            CHANGES[change](store, source)
    assert list(store.list(status="all")) == [rule]
    CHANGES[change](store, "user")
    assert store.get("rule") != rule


def test_saying_a_rule_again_neither_fails_nor_ends_it(store, rule):
    assert store.remember(RULE, id="rule", source="agent") == rule
    assert store.remember(RULE, source="agent", valid_until="2001-01-01", labels={"status": "archived"}) == rule


def test_an_agent_cannot_take_the_id_of_an_ancestors_rule(store, rule):
    child = store.namespace(("default", "ana"))
    with pytest.raises(heedful.RefusedError, match="only a person"):
        child.remember("Tea", id="rule", source="agent")
    assert child.get("rule") == rule


def test_outside_text_in_quarantine_is_its_own_sources_to_replace(store):
    assert store.remember(RULE, id="page", source="external").status == "quarantined"
    assert store.remember("The ledger is green", id="page", source="external").status == "active"


def test_the_memory_tools_are_refused(store, rule):
    with pytest.raises(heedful.RefusedError, match="only a person"):
        MemoryTools(store).forget("rule")


def test_the_async_store_is_refused(store, rule):
    with pytest.raises(heedful.RefusedError, match="only a person"):
        asyncio.run(heedful.AsyncStore(store).forget("rule", source="agent"))


def test_mcp_is_refused(store, rule):
    mcp = pytest.importorskip("mcp", reason='needs the extra: pip install ".[mcp]"')
    from heedful.integrations.mcp import build_server

    async def forget():
        async with mcp.Client(build_server(store)) as client:
            return await client.call_tool("forget", {"id": "rule"})

    result = asyncio.run(forget())
    assert result.is_error and "only a person" in result.content[0].text
    assert store.get("rule") == rule


def test_the_langgraph_store_is_refused(store):
    pytest.importorskip("langgraph", reason='needs the extra: pip install ".[langchain]"')
    from heedful.integrations.langgraph import HeedfulStore

    items = HeedfulStore(store)
    items.put(("ana",), "rule", {"content": RULE})
    for change in (lambda: items.delete(("ana",), "rule"), lambda: items.put(("ana",), "rule", {"content": "Tea"})):
        with pytest.raises(heedful.RefusedError, match="only a person"):
            change()
    assert items.get(("ana",), "rule").value == {"content": RULE}
    HeedfulStore(store, source="user").delete(("ana",), "rule")
    assert items.get(("ana",), "rule") is None


def test_an_import_as_the_agent_leaves_its_rule_in_force(store, tmp_path):
    file = tmp_path / "notes.jsonl"

    def sync(text, source):
        file.write_text(text)
        store.import_records(heedful.formats.read(file), source=source, sync=True)
        return store.get("rule")

    rule = sync(f'{{"id": "rule", "text": "{RULE}"}}', "agent")
    assert sync('{"id": "rule", "text": "Tea"}', "agent") == rule
    assert sync('{"id": "other", "text": "Jam"}', "agent") == rule
    assert sync('{"id": "other", "text": "Jam"}', "user").status == "retracted"
