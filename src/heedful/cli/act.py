"""The commands about tool calls: deciding them, granting and approving them, and their trail."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import BadParameter, option

from heedful.cli.calls import in_words, show_headline, show_reasons, show_request
from heedful.cli.options import (
    Location,
    config_option,
    flag,
    json_list,
    json_object,
    one_of,
    repeated,
    rule_options,
    store_options,
    text_or_stdin,
    together,
)
from heedful.cli.output import one_line, print_json, print_json_list, say, tell, verdict
from heedful.cli.parsing import argument, command
from heedful.core.actions import Reason
from heedful.core.calls import ActionType, Grant, Request, Waiting
from heedful.core.errors import InputError, NotFoundError

if TYPE_CHECKING:
    from heedful.store import Store

_NOT_ALLOWED = 1
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PATTERNS = {
    "agent": "support",
    "tool": "send_*",
    "resource": "/srv/reports/*",
    "recipient": "*@acme.example",
    "scope": "staging",
}
_TERMS = (*_PATTERNS, "action_type", "max_amount", "max_total", "period", "uses", "expires_at", "satisfies")

_pattern_options = together(
    *(
        option(f"--{name}", metavar="PATTERN", help=f"such as '{example}' (default: any)")
        for name, example in _PATTERNS.items()
    )
)


@command
@argument("tool", "the tool's name")
@argument("arguments", "a JSON object, or - to read standard input", default="{}")
@option("--agent", help="who makes the call")
@option("--description", help="the tool's own description")
@option("--operation", type=json_object, metavar="JSON", help="the operation's fields, if known")
@repeated("--satisfied", metavar="ID", help="a rule or handle that you have checked")
@option("--history", type=json_list, metavar="JSON", help="the conversation's earlier calls, for triggers")
@option("--user-said", metavar="TEXT", help="the user's last message, for triggers")
@option("--facts", type=json_object, metavar="JSON", help="what the host knows, for triggers")
@option("--cwd", metavar="FOLDER", help="where relative paths start")
@flag("--dry-run", help="spend and record nothing")
@option("--as-of", metavar="TIME", help="a dry run at that time")
@flag("--check", help="exit with status 1 unless the call is allowed")
@rule_options
@config_option
@store_options(clearance=True)
def authorize(
    location: Location,
    as_json: bool,
    tool: str,
    arguments: str,
    check: bool,
    config: str | None,
    rule_settings: dict[str, Any],
    **asked: Any,
) -> int:
    try:
        parsed = json_object(text_or_stdin(arguments))
    except BadParameter as error:
        raise InputError(f"The call's arguments: {error.message}") from None
    with location.open(config=config, **rule_settings) as store:
        decision = store.authorize(tool, parsed, **asked)
    if as_json:
        print_json(decision)
    else:
        say(verdict(decision.verdict), f"  {in_words(decision.operation)}")
        show_reasons(decision.reasons)
        if decision.request_id:
            say(f"  `heedful approve {decision.request_id}` lets exactly this call through, once.")
    return _NOT_ALLOWED if check and not decision else 0


def _duration(text: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip())):
        raise BadParameter("this must be a number and a unit (s, m, h, d or w), such as 24h")
    return float(found[1]) * _SECONDS[found[2]]


@command
@_pattern_options
@option("--action-type", type=one_of(ActionType), help="default: any")
@option("--max-amount", type=float, metavar="N", help="the most for one call")
@option("--max-total", type=float, metavar="N", help="the most for all calls in --period")
@option("--period", type=_duration, metavar="PERIOD", help="such as 24h or 30d (default: the grant's life)")
@option("--uses", type=int, metavar="N", help="how many calls it allows")
@option("--expires-at", metavar="TIME", help="a date lasts through that day")
@repeated("--satisfies", metavar="ID", help="a rule or handle that it answers for")
@option("--decision", type=one_of(("allow", "block")), default="allow", help="default: allow")
@store_options()
def grant(location: Location, as_json: bool, decision: str, **terms: Any) -> None:
    if all(value is None for value in terms.values()):
        raise InputError(f"This would {decision} every call. Name what it is for, or say so with --tool '*'.")
    with location.open(create=True) as store:
        _report_grant(store.grant(decision=decision, **terms), as_json)


@command
@flag("--ended", help="also those that are expired, revoked or used up")
@store_options()
def grants(location: Location, as_json: bool, ended: bool) -> None:
    with location.open() as store:
        found = store.grants(ended=ended)
    if as_json:
        print_json_list(found)
        return
    for one in found:
        _report_grant(one, as_json)
    if not found:
        tell("No grants.")


@command
@argument("id", "the grant's id")
@store_options()
def revoke(location: Location, as_json: bool, id: str) -> None:
    with location.open() as store:
        _report_grant(store.revoke(id), as_json)


def _report_grant(one: Grant, as_json: bool) -> None:
    if as_json:
        print_json(one)
        return
    shown = one.to_dict() | {"satisfies": ",".join(one.satisfies) or None, "used": one.used or None}
    if period := one.period:
        unit = next((unit for unit in "dhm" if period % _SECONDS[unit] == 0), "s")
        shown["period"] = f"{period / _SECONDS[unit]:g}{unit}"
    terms = [
        f"{name}={value:.15g}" if isinstance(value, float) else f"{name}={value}"
        for name in (*_TERMS, "used", "revoked_at")
        if (value := shown[name]) is not None
    ]
    say((one.id, "dim"), "  ", verdict(one.decision), "  ", one_line(" ".join(terms)) or "every call")


@command
@argument("id", "the request to approve; with none, list those that wait", required=False)
@flag("--show", help="show the request in full, and leave it waiting")
@flag("--deny", help="turn it down, or take back an unused approval")
@option("--expires-at", metavar="TIME", help="when the approval lapses (default: in an hour)")
@flag("--nested", help="also in the namespaces inside this one")
@flag("--count", help="only count those that wait, for each namespace")
@option("--kind", type=one_of(("call", "recall")), help="list only these")
@option("--tool", help="list only calls of this tool")
@option("--agent", help="list only this agent's")
@option("--contains", metavar="WORDS", help="list only those with these words, or this rule's id")
@option("--limit", type=int, help="the most to list, the oldest first")
@option("--after", type=int, metavar="PLACE", help="where the page before ended")
@store_options(clearance=True)
def approve(
    location: Location,
    as_json: bool,
    id: str | None,
    show: bool,
    deny: bool,
    expires_at: str | None,
    nested: bool,
    count: bool,
    limit: int | None,
    after: int | None,
    **filters: Any,
) -> None:
    if show + deny + (expires_at is not None) > 1:
        raise InputError("Give only one of --show, --deny and --expires-at.")
    if id is None and (show or deny or expires_at):
        raise InputError("Give the request's id. `heedful approve` lists them.")
    if id is not None and (count or any(one is not None for one in (limit, after, *filters.values()))):
        raise InputError("Those options are for the list. Leave out either them or the id. Nothing was approved.")
    _point_to_project("approve", location)
    with location.open() as store:
        if id is None:
            counts = store.count_pending(nested=nested, **filters)
            if count:
                _show_counts(counts, as_json)
            else:
                _list_requests(
                    store.pending(nested=nested, limit=limit, after=after, **filters), counts, nested, as_json
                )
            if not nested and (below := _total(store.count_pending(nested=True, **filters)) - _total(counts)):
                tell(f"{below:,} more wait in the namespaces inside this one. Add --nested.")
            return
        if show:
            request = _waiting(store, id, nested)
        else:
            request = store.deny(id, nested=nested) if deny else store.approve(id, expires_at=expires_at, nested=nested)
        home = store.namespace(request.namespace, clearance=())
        asked_for = [home.get(name) for name in request.arguments["notes"]] if request.kind == "recall" else []
    if as_json:
        print_json(request)
    else:
        show_request(request, filter(None, asked_for), nested=nested)


def _point_to_project(name: str, location: Location) -> None:
    from heedful.integrations.coding_agents.project import installed_project

    if location.namespace is None and (project := installed_project(Path.cwd())):
        tell(f"This is the default namespace. For the project in {project.folder}: heedful {name} {project.where}")


def _waiting(store: "Store", id: str, nested: bool) -> Request:
    for request in store.pending(nested=nested, contains=id):
        if request.id == id:
            return request
    raise NotFoundError(f"No request {id!r} waits in this namespace. `heedful approve` lists them.")


def _total(counts: list[Waiting]) -> int:
    return sum(one.count for one in counts)


def _show_counts(counts: list[Waiting], as_json: bool) -> None:
    if as_json:
        print_json_list(counts)
        return
    for one in counts:
        say(f"{one.count:>6,}  {one_line('/'.join(one.namespace))}")
    tell(f"{_total(counts):,} in all.")


def _list_requests(page: list[Request], counts: list[Waiting], nested: bool, as_json: bool) -> None:
    if as_json:
        print_json_list(page)
        return
    for request in page:
        show_headline(request, nested=nested)
    if page and len(page) < _total(counts):
        tell(f"These are {len(page):,} of {_total(counts):,}. Any later ones follow --after {page[-1].place}.")
    how = f"`heedful approve ID{' --nested' if nested else ''}` approves one; add --show or --deny."
    tell(how if page else "Nothing waits for approval.")


@command
@option("--event", help="such as authorize, recall, written, reveal or approve")
@option("--subject", help="a tool's name, or the id of a note, grant or request")
@option("--about", metavar="NAME", help="an id, tool or agent anywhere in an entry, such as the rule that stopped it")
@flag("--nested", help="also in the namespaces inside this one")
@option("--outcome", help="such as block or verify_first")
@option("--since", metavar="TIME", help="only entries from then on")
@option("--limit", type=int, default=50, help="the most entries, the newest first (default: 50)")
@option("--before", type=int, metavar="ID", help="the last id of the page before")
@config_option
@store_options()
def log(location: Location, as_json: bool, config: str | None, **asked: Any) -> None:
    _point_to_project("log", location)
    with location.open(config=config) as store:
        entries = store.log(**asked)
    if as_json:
        print_json_list(entries)
        return
    for entry in entries:
        home = asked["nested"] and f"in {'/'.join(entry.namespace)}"
        what = " ".join(filter(None, (entry.event, entry.subject, entry.actor and f"by {entry.actor}", home)))
        outcome = (": ", verdict(entry.outcome)) if entry.outcome else ()
        facts = {name: value for name, value in entry.detail.items() if value and name not in ("reasons", "call")}
        rest = f"  {json.dumps(facts, ensure_ascii=False)}" if facts else ""
        say((f"{entry.id}  {entry.at:%Y-%m-%d %H:%M:%S}  ", "dim"), one_line(what), *outcome, (rest, "dim"))
        show_reasons(Reason(**reason) for reason in entry.detail.get("reasons", ()))
    if not entries:
        tell("No entries.")
