import pytest

import heedful
from heedful.integrations.memory_tools import MemoryTools


@pytest.fixture
def tools(store):
    return MemoryTools(store)


def test_a_note_is_the_agents_and_it_can_erase_it(store, tools):
    saved = tools.remember("The boat is called Quillwort")
    assert store.get(saved.id).source == "agent"
    recalled = str(tools.recall("What is the boat called?"))
    assert "Quillwort" in recalled and saved.id in recalled
    tools.forget(saved.id)
    assert store.get(saved.id) is None
    assert "No note is relevant" in str(tools.recall("What is the boat called?"))


def test_no_result_holds_a_secret(tools, token):
    saved = tools.remember(f"The CI token is {token}")
    for result in (saved, tools.recall("What is the CI token?")):
        assert saved.handles[0] in str(result)
        assert token not in f"{result} {result!r} {result.to_dict()}"


@pytest.mark.parametrize(
    "fields",
    [{"source": "user"}, {"source": "agent", "labels": {"memory_type": "policy", "governs": {"any_terms": ["x"]}}}],
)
def test_rules_and_peoples_notes_cannot_be_forgotten(store, tools, fields):
    note = store.remember("Never delete the archive." if "labels" in fields else "Ana takes oat milk", **fields)
    with pytest.raises(heedful.RefusedError):
        tools.forget(note.id)
    assert store.get(note.id) == note


def test_another_namespaces_note_looks_like_no_note(store, tools):
    note = store.namespace("bo").remember("Bo takes tea", source="agent")
    with pytest.raises(heedful.NotFoundError):
        tools.forget(note.id)
    assert store.namespace("bo").get(note.id)


def test_what_a_person_retracted_is_not_called_saved(store, tools):
    store.retract(store.remember("The office is in Leith").id)
    assert str(tools.remember("The office is in Leith")).startswith("Not saved")


def test_a_long_note_does_not_get_round_the_budget(store):
    store.remember("The heron fishes by the weir. " * 100)
    result = MemoryTools(store, budget=100).recall("Where does the heron fish?")
    assert result.evidence and len(str(result.to_dict())) < 1500
