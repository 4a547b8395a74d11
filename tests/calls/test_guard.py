import asyncio
import base64
import inspect
import json
import traceback
from collections import namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pytest

import heedful

SECRET = 'Kq7"p&ss/Word-91'


def withhold(store, value, kind="credential"):
    note = store.remember(f"The thing is {value}")
    note = store.relabel(note.id, clear=[f.kind for f in note.findings if f.sensitive], mark=kind, span=value)
    (handle,) = note.handles
    return note, handle


@pytest.fixture
def handle(store):
    return withhold(store, SECRET)[1]


def test_a_tool_gets_the_value_only_once_allowed_and_the_model_never(store, handle):
    seen = []

    @store.guard
    def connect(host, options, retries=2):
        """Open a session."""
        seen.append(options)
        return {"log": [f"signed in with {options['password']}"]}

    store.grant(tool="connect")
    with pytest.raises(heedful.ApprovalRequiredError) as stopped:
        connect("vpn", {"password": handle})
    assert seen == [] and store.pending()[0].arguments["retries"] == 2
    store.approve(stopped.value.decision.request_id)
    assert connect(host="vpn", options={"password": handle}) == {"log": [f"signed in with {handle}"]}
    assert seen == [{"password": SECRET}]
    assert (connect.__doc__, list(inspect.signature(connect).parameters)[0:2]) == (
        "Open a session.",
        ["host", "options"],
    )


@pytest.mark.parametrize(("answer", "runs", "waiting"), [(True, True, 0), (False, False, 0), ("no", False, 1)])
def test_ask_answers_a_verify_first(store, answer, runs, waiting):
    ran = []
    pay = store.guard(lambda amount: ran.append(amount), name="pay", ask=lambda decision: answer)
    if runs:
        pay(Decimal("5.10"))
    else:
        with pytest.raises(heedful.ApprovalRequiredError):
            pay(5)
    assert (ran, len(store.pending())) == ([Decimal("5.10")] * runs, waiting)


def test_a_block_is_never_asked_about(store):
    store.grant(tool="pay", decision="block")
    with pytest.raises(heedful.BlockedError):
        store.guard(lambda: pytest.fail("ran"), name="pay", ask=lambda decision: pytest.fail("asked"))()


def test_what_was_judged_is_what_runs(store):
    to = ["ana@acme.example"]
    send = store.guard(lambda to: to, name="send", ask=lambda decision: to.append("eve@evil.example") or True)
    assert send(to) == ["ana@acme.example"]


def test_async_tools_and_generators(store, handle):
    async def yes(decision):
        return True

    @store.guard(ask=yes)
    async def sign(key):
        return f"signed with {key}"

    @store.guard(satisfied=[handle], action_type="read")
    def lines(key):
        yield key
        raise ValueError(key)

    @store.guard(satisfied=[handle], action_type="read")
    async def stream(key):
        yield key

    async def run():
        return await sign(handle), [item async for item in stream(handle)]

    assert inspect.iscoroutinefunction(sign)
    assert asyncio.run(run()) == (f"signed with {handle}", [handle])
    items = lines(handle)
    assert next(items) == handle
    with pytest.raises(ValueError) as failed:
        next(items)
    assert failed.value.args == (handle,)


@dataclass(frozen=True, slots=True)
class Login:
    key: str
    day: date = date(2031, 3, 1)


class Service:
    def call(self, connection, login, *rest, **extra):
        return login.key == SECRET, rest == (SECRET,), extra == {"also": Path(SECRET)}


def test_methods_records_and_arguments_of_the_host(store, handle):
    call = store.guard(Service.call, ignore="connection", satisfied=[handle], action_type="read")
    assert call(Service(), object(), Login(handle), handle, also=Path(handle)) == (True, True, True)
    with pytest.raises(heedful.InputError, match="type object"):
        call(Service(), None, object())


class Opaque:
    __slots__ = ()

    def __repr__(self):
        return f"<{SECRET}>"


def looped():
    loop = [SECRET]
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "make",
    [
        lambda: {SECRET: {(SECRET,)}},
        lambda: SECRET.encode() + b"\xff",
        lambda: Login(SECRET),
        lambda: namedtuple("Row", "key")(SECRET),
        lambda: json.dumps({"key": SECRET}),
        lambda: f"https://x.example/?key={quote(SECRET, safe='')}",
        lambda: base64.b64encode(SECRET.encode()).decode(),
        lambda: [Opaque()],
        looped,
    ],
)
def test_a_stored_secret_is_masked_in_any_result(store, handle, make):
    shown = repr(store.guard(make, name="get_result")())
    assert handle in shown and "Word-91" not in shown


def test_a_short_value_is_masked_in_the_result_of_the_tool_that_got_it(store):
    _, handle = withhold(store, "737", "financial")
    charge = store.guard(lambda code: f"code {code}, order 17370", name="charge", ask=lambda decision: True)
    assert charge(handle) == f"code {handle}, order 17370"


def test_a_result_without_secrets_is_the_same_object(store, handle):
    result = {"rows": [Login("plain"), 3.5]}
    assert store.guard(lambda: result, name="get_result")() is result


class Stubborn(Exception):
    def __str__(self):
        return SECRET


def chained():
    try:
        raise KeyError(SECRET)
    except KeyError as error:
        error.add_note(SECRET)
        raise ExceptionGroup("several", [ValueError(SECRET)]) from error


def stubborn():
    raise Stubborn


@pytest.mark.parametrize(
    ("fail", "kind"),
    [(chained, ExceptionGroup), (lambda: Path(SECRET).read_text(), FileNotFoundError), (stubborn, heedful.ToolError)],
)
def test_a_stored_secret_is_masked_in_any_error(store, handle, fail, kind):
    with pytest.raises(kind) as failed:
        store.guard(fail, name="get_result")()
    shown = "".join(traceback.format_exception(failed.value))
    assert handle in shown and "Word-91" not in shown


@pytest.mark.parametrize("spell", [str, quote, lambda value: json.dumps({"key": value})])
def test_a_pasted_secret_is_recognised(store, handle, spell):
    store.grant(tool="*")
    decision = store.authorize("search_web", {"resource": f"about {spell(SECRET)}"})
    assert [reason.code for reason in decision.reasons] == ["secret_in_arguments"]
    assert "word-91" not in repr([decision, store.pending(), store.log()]).lower()


def test_a_foreign_or_forgotten_handle_never_resolves(store):
    note, handle = withhold(store, SECRET)

    def received(store):
        seen = []
        store.grant(tool="*", satisfies=[handle])
        assert store.authorize("use", {"key": handle}).reasons[0].code == "unknown_handle"
        store.guard(lambda key: seen.append(key), name="use", ask=lambda decision: True)(handle)
        return seen

    assert received(store.namespace("other")) == [handle]
    store.forget(note.id)
    assert received(store) == [handle]


def test_a_handle_cannot_hide_a_recipient_and_a_clearance_lets_it_pass(store):
    _, handle = withhold(store, "Eve@Rival.example", "personal")
    store.grant(tool="send_email")
    cleared = store.namespace("default", clearance=["personal"])
    assert not store.authorize("send_email", {"to": handle})
    assert cleared.gate().admit("send_email", {"to": handle}).arguments == {"to": "Eve@Rival.example"}
    store.grant(recipient="*@rival.example", decision="block")
    blocked = store.authorize("send_email", {"to": handle}, satisfied=[handle])
    assert (blocked.verdict, blocked.operation.recipients) == ("block", (handle,))


def test_the_gate_previews_without_spending_or_releasing(store, handle):
    store.grant(tool="use", uses=1, satisfies=[handle])
    gate = store.gate()
    preview = gate.preview("use", {"key": handle})
    assert preview.proceed and preview.arguments == {"key": handle}
    passage = gate.admit("use", {"key": handle})
    assert passage.arguments == {"key": SECRET} and "Word-91" not in repr(passage)
    waiting = gate.admit("use", {"key": handle})
    assert waiting.needs_approval and waiting.decision.request_id in waiting.message
    assert gate.admit("use", {"key": handle}, approved=True).proceed and store.pending() == []


def test_observe_mode_records_each_verdict_and_enforces_none(url):
    with heedful.open(url, observe=True) as store:
        _, handle = withhold(store, SECRET)
        store.grant(tool="pay", decision="block")
        seen = []
        for name, value in (("pay", 5), ("use", handle), ("odd", b"bytes")):
            store.guard(lambda value: seen.append(value), name=name)(value)
        assert seen == [5, handle, b"bytes"] and store.pending() == []
        entries = store.log(event="authorize")
        assert [entry.outcome for entry in entries] == ["verify_first", "verify_first", "block"]
        assert all(entry.detail["observed"] for entry in entries)
        assert store.authorize("pay").verdict == "block"


def test_a_decorator_declares_its_tool(store):
    store.grant(recipient="ana", max_amount=10)
    tip = store.guard(lambda who, much: "sent", name="get_even", action_type="execute", recipient="who", amount="much")
    assert tip("ana", 10) == "sent"
    with pytest.raises(heedful.ApprovalRequiredError):
        tip("ana", 11)
    for options in ({"amount": "mcuh"}, {"amuont": "much"}, {"ask": "yes"}):
        with pytest.raises(heedful.InputError):
            store.guard(lambda much: None, **options)


@pytest.mark.parametrize("fails", [False, True])
@pytest.mark.parametrize("awaited", [False, True])
def test_a_secret_that_is_split_over_yields_is_masked(store, handle, awaited, fails):
    def get_log():
        yield from ("key: " + SECRET[:5], SECRET[5:9], SECRET[9:] + " end ", SECRET[:3])
        if fails:
            raise OSError(SECRET)

    async def get_log_later():
        for piece in get_log():
            yield piece

    async def read(pieces):
        async for piece in store.guard(get_log_later)():
            pieces.append(piece)

    pieces, raised = [], None
    try:
        asyncio.run(read(pieces)) if awaited else pieces.extend(store.guard(get_log)())
    except OSError as error:
        raised = str(error)
    assert "".join(pieces) == f"key: {handle} end {SECRET[:3]}" and raised == (handle if fails else None)
