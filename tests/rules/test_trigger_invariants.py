"""The invariants, with triggers in play."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import heedful

ORDER = ["allow", "verify_first", "block"]
CONDITIONS = [
    'history.exists(h, h.tool == "ban" || h.result == true)',
    '!history.exists(h, "run_tests" in h.effects)',
    "call.args.n > 3",
    'facts.state != "open"',
    'user_said.contains("no")',
    'call.commands.exists(c, c.program == "rm")',
    "false",
]
texts = st.text(st.characters(), max_size=12) | st.sampled_from(["ban", "no", "rm a", "pytest", "((", "a\0no"])
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts | st.binary(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
arguments = st.fixed_dictionaries({}, optional={"n": values, "command": texts})
entries = st.fixed_dictionaries({"tool": texts | st.just("Bash")}, optional={"args": arguments, "result": values})
situations = st.fixed_dictionaries(
    {},
    optional={
        "history": st.lists(entries, max_size=3),
        "user_said": texts,
        "facts": st.fixed_dictionaries({}, optional={"state": values | st.just("open")}),
    },
)


@pytest.fixture(scope="module")
def stores():
    """By its condition, a namespace with that one trigger, and beside it one with every rule."""
    with heedful.open(":memory:", unmatched="allow") as root:
        alone, every = {}, root.namespace("every")
        for number, when in enumerate(CONDITIONS):
            alone[when] = root.namespace(f"alone{number}")
            for store in (alone[when], every):
                store.add_trigger(store.remember(f"Shelf {number} is blue").id, when, level="block")
        yield alone, every


def rank(store, given, situation):
    try:
        return ORDER.index(store.authorize("Bash", given, dry_run=True, **situation).verdict)
    except heedful.InputError:
        return len(ORDER)


@given(arguments, situations)
def test_each_rule_is_judged_alone_so_that_adding_one_never_loosens(stores, given, situation):
    alone, every = stores
    assert rank(every, given, situation) == max(rank(store, given, situation) for store in alone.values())


@given(arguments, situations, st.sampled_from(["history", "user_said", "facts"]))
def test_knowing_less_never_allows_more(stores, given, situation, unknown):
    less = {name: value for name, value in situation.items() if name != unknown}
    for store in stores[0].values():
        assert rank(store, given, less) or not rank(store, given, situation)


@settings(max_examples=150)
@given(arguments, st.lists(entries, max_size=3), st.lists(entries, max_size=3))
def test_no_other_content_crashes_a_stop_into_an_allow(stores, given, before, after):
    assert rank(stores[0][CONDITIONS[0]], given, {"history": [*before, {"tool": "ban"}, *after]})
    assert rank(stores[0][CONDITIONS[2]], given | {"n": 4}, {"history": before})


@given(st.sampled_from(CONDITIONS), situations)
def test_an_exemption_grants_nothing(when, situation):
    with heedful.open(":memory:") as store:
        store.exempt(store.remember("Shelf 1 is blue").id, f"true || {when}")
        assert store.authorize("pay", **situation).verdict == "verify_first"
