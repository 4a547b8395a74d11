from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import heedful
from heedful.secrets.streams import StreamMask
from heedful.secrets.vault import SpelledSecrets

VALUE = "LabMesh-2026"


@pytest.fixture(scope="module")
def known():
    with heedful.open(":memory:") as store:
        (handle,) = store.remember(f"Lab router: VPN password is {VALUE}").handles
        with store._scope.parts.backend.read() as transaction:
            return SpelledSecrets(store._scope, transaction), handle


def through(secrets, items, clearance=frozenset()):
    mask = StreamMask(lambda: secrets, clearance)
    return [*(out for item in items for out in mask.feed(item)), *mask.end()]


@given(st.lists(st.sampled_from([VALUE, "LabM", " ", "esh-2026", "L", "x"])).map("".join), st.lists(st.integers(0, 60)))
def test_however_a_text_is_cut_it_is_masked_as_the_whole_is(known, text, cuts):
    secrets, _ = known
    chunks = [text[start:end] for start, end in pairwise([0, *sorted(cuts), len(text) + 60])]
    out = through(secrets, chunks)
    assert "".join(out) == secrets.mask(text) and len(out) == len(chunks)


def test_bytes_and_chunks_with_fields_are_joined_too(known):
    secrets, handle = known
    assert through(secrets, [b"is LabM", b"esh-2026."]) == [f"is {handle}".encode(), b"."]
    events = [{"delta": "is LabM", "n": 1}, None, {"delta": "esh-2026.", "n": 2}]
    assert through(secrets, events) == [{"delta": f"is {handle}", "n": 1}, None, {"delta": ".", "n": 2}]
    assert through(secrets, events, frozenset({"credential"})) == events


def test_an_item_waits_only_while_it_could_begin_a_secret(known):
    mask = StreamMask(lambda: known[0])
    assert [mask.feed(text) for text in ("one ", "the Lab", "rador ")] == [["one "], [], ["the Lab", "rador "]]
    assert mask.feed("Lab") == [] and any(mask.feed(None) for _ in range(20))
