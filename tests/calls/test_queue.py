import pytest

import heedful

INSIDE = [("acme",), ("acme", "u1"), ("acme", "u1", "phone"), ("acme", "ü2")]
OUTSIDE = [("acme2",), ("acme/u1",), ('acme", "u1',), ("acm",), ("Acme", "u1"), ("other", "acme")]


@pytest.fixture
def acme(store):
    for number, names in enumerate(INSIDE + OUTSIDE):
        one = store.namespace(names)
        one.remember(f"Parcel {number} is late", id="parcel", metadata={"number": number})
        one.authorize("refund" if number % 2 else "email", {"order": f"Ö{number}"}, agent=f"bot{number}")
    return store.namespace("acme")


def test_nested_is_every_namespace_inside_and_no_other(acme):
    assert [one.namespace for one in acme.pending()] == INSIDE[:1]
    for found in (acme.pending(nested=True), acme.list(nested=True), acme.log(nested=True, event="authorize")[::-1]):
        assert [one.namespace for one in found] == INSIDE
    assert [(one.namespace, one.count) for one in acme.count_pending(nested=True)] == [(name, 1) for name in INSIDE]
    found = acme.list(nested=True, contains="PARCEL late", where={"number": {"$gte": 2}}, offset=1)
    assert [note.namespace for note in found] == INSIDE[3:]


def test_filters_and_pages(acme):
    def agents(**wanted):
        found = [one.agent for one in acme.pending(nested=True, **wanted)]
        assert sum(one.count for one in acme.count_pending(nested=True, **wanted)) == len(found)
        return found

    assert (agents(tool="refund"), agents(agent="bot2"), agents(kind="recall")) == (["bot1", "bot3"], ["bot2"], [])
    assert (agents(contains="ö3 refund"), agents(contains="acme/u1")) == (["bot3"], ["bot1", "bot2"])
    page = acme.pending(nested=True, limit=2)
    acme.approve(page[-1].id, nested=True)
    assert acme.namespace(INSIDE[1]).authorize("refund", {"order": "Ö1"}, agent="bot1")
    assert [one.agent for one in acme.pending(nested=True, after=page[-1].place)] == ["bot2", "bot3"]


def test_answers_reach_inside_only_when_asked_to_and_are_recorded_there(acme):
    inner = acme.namespace(INSIDE[2])
    for store, names, nested in ((acme, INSIDE[2], False), (inner, INSIDE[0], True), (acme, OUTSIDE[0], True)):
        with pytest.raises(heedful.NotFoundError):
            store.approve(acme.namespace(names).pending()[0].id, nested=nested)
    denied = acme.deny(inner.pending()[0].id, nested=True)
    assert [entry.subject for entry in inner.log(event="deny")] == [denied.id]


def test_a_nested_request_is_masked_as_its_own_namespace_would(acme):
    inner = acme.namespace(INSIDE[1])
    inner.authorize("deploy", {"ref": "quillwort"})
    inner.relabel(inner.remember("The word is quillwort").id, mark="credential", span="quillwort")
    assert "quillwort" not in repr(acme.pending(nested=True)) + repr(list(acme.list(nested=True)))


def test_notes_are_found_by_withheld_prose_and_never_by_part_of_a_value(store, token):
    note = store.remember(f"Priya plans the Zanzibar offsite. The deploy token is {token}")
    note = store.relabel(note.id, mark="confidential", span="Priya plans the Zanzibar offsite")
    assert "Priya" not in note.text
    assert [list(store.list(contains=words)) for words in ("zanzibar", "Priya deploy", note.id)] == [[note]] * 3
    assert [list(store.list(contains=guess)) for guess in (token, token[:12])] == [[], []]


def test_the_commands(cli):
    heedful.open().close()
    for name in ("acme/u1", "acme/u2", "acme2"):
        cli("authorize", "refund", "--namespace", name)
    here = ("--namespace", "acme")
    assert "2 more wait" in cli("approve", *here).err
    assert "1 of 2" in cli("approve", "--nested", "--limit", "1", *here).err
    assert "1  acme/u2" in cli("approve", "--nested", "--count", *here).out
    first, _ = cli("approve", "--nested", "--json", *here).json
    assert cli("approve", first["id"], *here).status == cli("approve", first["id"], "--tool", "x", *here).status == 2
    assert "in acme/u1" in cli("approve", first["id"], "--nested", *here).out
    assert cli("log", "--nested", "--about", "refund", *here).out.count(" in acme/u") == 3
    assert cli("tokens", "add", "ana", "--role", "operator", "--nested", "--json").json["nested"]
    assert "Only an operator" in cli("tokens", "add", "bot", "--nested").err
