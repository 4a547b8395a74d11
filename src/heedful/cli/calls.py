"""How an operation, its reasons and a waiting request are shown to a person."""

import json
from collections.abc import Iterable

from heedful.cli.output import one_line, say, verdict
from heedful.core.actions import Reason
from heedful.core.calls import Operation, Request
from heedful.core.notes import Note


def in_words(operation: Operation) -> str:
    parts = (
        ("on", ", ".join(operation.resources)),
        ("to", ", ".join(operation.recipients)),
        ("in", operation.scope),
        ("amount", None if operation.amount is None else f"{operation.amount:,.15g}"),
        ("unreadable:", ", ".join(operation.unreadable)),
    )
    return one_line(", ".join([operation.action_type, *(f"{word} {value}" for word, value in parts if value)]))


def show_reasons(reasons: Iterable[Reason]) -> None:
    for reason in reasons:
        say(f"  {one_line(reason.message)} ", (f"({reason.code})", "dim"))


def show_headline(request: Request, *, nested: bool = False) -> None:
    what = in_words(request.operation) if request.kind == "call" else json.dumps(request.arguments["query"])
    who = f" by {request.agent}" if request.agent else ""
    who += f" in {'/'.join(request.namespace)}" if nested else ""
    when = f"{request.id}  {request.created_at:%Y-%m-%d %H:%M}  "
    say((when, "dim"), verdict(request.verdict), "  ", (one_line(request.tool), "bold"), one_line(who), f": {what}")


def show_request(request: Request, notes: Iterable[Note] = (), *, nested: bool = False) -> None:
    """`notes` are those that a recall asks to see."""
    show_headline(request, nested=nested)
    say("  " + json.dumps(request.arguments, indent=2, ensure_ascii=False).replace("\n", "\n  "))
    for note in notes:
        say((f"  {one_line(note.id)}  ", "dim"), one_line(note.text))
    show_reasons(request.reasons)
    until = f"until {request.expires_at:%Y-%m-%d %H:%M} UTC"
    endings = {"approved": f"Approved: exactly this {request.kind} goes through once, {until}.", "denied": "Denied."}
    say((endings.get(request.status, f"It waits {until}."), "bold"))
