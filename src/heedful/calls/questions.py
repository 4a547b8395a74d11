"""Which reasons a host's own prompt showed a person. The trail keeps them, since another process may get the yes."""

from collections.abc import Iterable

from heedful.backends.tables import trail
from heedful.calls.approvals import fingerprint
from heedful.core.actions import Reason
from heedful.core.scope import Scope

_EVENT = "ask"


def record(scope: Scope, prompt: object, agent: str | None, reasons: Iterable[Reason]) -> None:
    """`prompt` is any JSON that names the question. Only its hash is kept."""
    shown = list(dict.fromkeys((reason.code, reason.memory_id) for reason in reasons))
    subject = fingerprint(scope, _EVENT, prompt, agent)
    with scope.parts.backend.append() as transaction:
        trail.record(transaction, scope.own, scope.now(), _EVENT, subject=subject, detail={"shown": shown})


def shown(scope: Scope, prompt: object, agent: str | None) -> tuple[Reason, ...]:
    wanted = {"event": _EVENT, "subject": fingerprint(scope, _EVENT, prompt, agent)}
    with scope.parts.backend.read() as transaction:
        entries = trail.latest(transaction, scope.own, wanted, None, 2**62, 1)
    return tuple(Reason(code, "", memory_id) for entry in entries for code, memory_id in entry.detail["shown"])
