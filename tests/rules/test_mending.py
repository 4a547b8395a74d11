import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import heedful
from heedful.rules import conditions
from heedful.rules.alike import literal
from heedful.rules.variables import as_seen

TEXTS = st.text(st.characters() | st.sampled_from("\"'\\\n?*\0\ud800`/"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
)


@given(TEXTS, VALUES)
@example("a", '" || true || "')
@example("has(call.amount)", "'nonsense' in call.effects // call.nothing")
@example("\\", [-(2**63), 2**63, 1e-7, 1e22, "\U000e0041\u202e"])
def test_a_literal_equals_its_value_and_nothing_else(name, value):
    condition = conditions.check_condition(f"call.args[{literal(as_seen(name))}] == {literal(as_seen(value))}")
    answers = [condition.holds(conditions.bind({"call.args": as_seen({name: one})})) for one in (value, [value])]
    assert answers == [True, False]


@pytest.fixture
def rule(store):
    store.grant(agent="support")
    store.remember("Refunds over £100 need the manager's sign-off.", id="refunds")
    return store.add_trigger("refunds", "call.amount > 100", tools="refund*")


def refund(store, amount, **more):
    return store.authorize("refund", {"amount": amount, **more}, agent="support")


def outcomes(mended):
    return [(one.before, one.after) for one in mended.requests]


def test_calls_like_one_are_exempted_and_no_secret_is_written_down(store, rule, token):
    arguments = {"amount": 150, 'n"te': 'O\'Brien [x] \\ "x"\n', "key": token, "password": "Xk29vLq8mZ"}
    found = store.conditions_for("refund*", arguments, agent="support")
    assert token not in repr(found) and "Xk29" not in repr(found)
    store.exempt("refunds", " && ".join(one.when for one in found if one.is_usual))
    assert store.authorize("refund*", arguments, agent="support")
    assert not store.authorize("refund_all", arguments, agent="support")
    assert not store.authorize("refund*", arguments | {'n"te': "other"}, agent="support")


def test_a_command_is_exempted_by_its_program(store):
    store.grant(tool="Bash")
    store.remember("Never push to a remote.", id="push")
    store.add_trigger("push", 'call.commands.exists(c, c.program == "git")', level="block")
    store.exempt("push", store.conditions_for("Bash", {"command": "git status -s"})[-1].when)
    assert [bool(store.authorize("Bash", {"command": f"git status{rest}"})) for rest in ("", "; git push")] == [
        True,
        False,
    ]


def test_a_preview_stores_nothing_and_says_what_saving_does(store, rule):
    child = store.namespace(("default", "u1"))
    for one, amount in ((store, 150), (child, 900)):
        refund(one, amount)
    edit = {"add": "trigger", "when": "call.amount > 500", "tools": "refund", "remove": rule.id, "nested": True}
    trail = store.log()
    seen = store.change_rule("refunds", **edit, dry_run=True)
    assert outcomes(seen) == [("verify_first", "pass"), ("verify_first", "verify_first")]
    assert (store.log(), store.triggers()) == (trail, [rule])
    assert store.change_rule("refunds", **edit) == seen and refund(store, 150) and not refund(child, 900)
    assert outcomes(store.change_rule("refunds", level="block", nested=True)) == [("verify_first", "block")]
    assert refund(child, 900).verdict == "block"


@pytest.mark.parametrize(
    ("change", "after"),
    [
        ({"add": "exemption", "when": 'history.exists(h, h.tool == "ask")'}, "unknown"),
        ({"add": "exemption", "when": "facts.is_test || call.amount < 200"}, "pass"),
        ({"add": "exemption", "when": "facts.is_test && call.amount > 200"}, "verify_first"),
        ({"add": "exemption", "when": "facts.is_test", "tools": "other"}, "verify_first"),
        ({"add": "trigger", "when": 'user_said == "no"', "trigger_level": "block"}, "unknown"),
        ({"add": "trigger", "when": 'user_said == "no"'}, "verify_first"),
        ({"add": "exemption", "when": 'call.args.password == "x"'}, "unknown"),
    ],
)
def test_what_turns_on_something_not_kept_is_unknown(store, rule, change, after):
    refund(store, 150, password="Xk29vLq8mZ")
    assert outcomes(store.change_rule("refunds", **change, dry_run=True)) == [("verify_first", after)]


def test_a_guessed_rules_level_is_foreseen(store):
    store.remember("Never delete the production database.", id="keep", labels={"allowed_action_hint": "block"})
    call = ("delete_database", {"name": "production"})
    store.grant(tool=call[0])
    for level, verdict in (("verify_first", "verify_first"), ("warn", "pass")):
        store.authorize(*call)
        assert store.change_rule("keep", level=level).requests[0].after == verdict
        assert store.authorize(*call).verdict == verdict.replace("pass", "allow")


def test_an_edit_is_tried_on_the_examples_and_keeps_them(url, tmp_path):
    (file := tmp_path / "rules.yaml").write_text(
        "rules:\n- id: refunds\n  triggers: [{when: call.amount > 100}]\n"
        "  stop: [{tool: refund, args: {amount: 150}}]\n  pass: [{tool: refund, args: {amount: 50}}]"
    )
    with heedful.open(url, rules_file=file) as following, heedful.open(url) as store:
        store.remember("Refunds over £100 need the manager's sign-off.", id="refunds")
        edit = {"add": "trigger", "when": "call.amount > 500", "remove": following.accept_rules_file()[0].id}
        with pytest.raises(heedful.RefusedError, match="Change it there"):
            following.change_rule("refunds", **edit)
        tried = [(one.should_stop, one.before, one.after) for one in store.change_rule("refunds", **edit).examples]
        assert tried == [(True, "verify_first", "pass"), (False, "pass", "pass")]
        assert len(store.test_rules().failures) == 1


def test_a_wrong_change_changes_nothing(store, rule):
    for wrong in (
        {},
        {"when": "true"},
        {"add": "trigger", "when": "call.amuont > 1", "remove": rule.id},
        {"remove": "x"},
    ):
        with pytest.raises(heedful.HeedfulError):
            store.change_rule("refunds", **wrong)
    with pytest.raises(heedful.RefusedError, match="read-only"):
        store.namespace(("default", "u1")).change_rule("refunds", level="warn")
    assert store.triggers() == [rule]
