"""`grant`, `grants` and `revoke`."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options
from heedful.cli.output import one_line, print_json, print_json_list, say, tell, verdict
from heedful.core.calls import ActionType, Grant
from heedful.core.errors import InputError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PATTERNS = {
    "agent": "support",
    "tool": "send_*",
    "resource": "/srv/reports/*",
    "recipient": "*@acme.example",
    "scope": "staging",
}
_TERMS = (*_PATTERNS, "action_type", "max_amount", "max_total", "period", "uses", "expires_at", "satisfies")


def _duration(text: str) -> float:
    if not (found := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhdw])", text.strip())):
        raise ArgumentTypeError("this must be a number and a unit (s, m, h, d or w), such as 24h")
    return float(found[1]) * _SECONDS[found[2]]


def grant(parser: ArgumentParser) -> Run:
    for name, example in _PATTERNS.items():
        parser.add_argument(f"--{name}", metavar="PATTERN", help=f"such as '{example}' (default: any)")
    parser.add_argument("--action-type", choices=[one.value for one in ActionType], help="default: any")
    parser.add_argument("--max-amount", type=float, metavar="N", help="the most for one call")
    parser.add_argument("--max-total", type=float, metavar="N", help="the most for all calls in --period")
    parser.add_argument("--period", type=_duration, help="such as 24h or 30d (default: the grant's life)")
    parser.add_argument("--uses", type=int, metavar="N", help="how many calls it allows")
    parser.add_argument("--expires-at", metavar="TIME", help="a date lasts through that day")
    parser.add_argument("--satisfies", action="append", metavar="ID", help="a rule or handle that it answers for")
    parser.add_argument("--decision", choices=["allow", "block"], default="allow", help="default: allow")
    store_options(parser)

    def run(args: Namespace) -> None:
        terms = {name: getattr(args, name) for name in _TERMS}
        if all(value is None for value in terms.values()):
            raise InputError(f"This would {args.decision} every call. Name what it is for, or say so with --tool '*'.")
        with open_store(args, create=True) as store:
            _report(args, store.grant(decision=args.decision, **terms))

    return run


def grants(parser: ArgumentParser) -> Run:
    parser.add_argument("--ended", action="store_true", help="also those that are expired, revoked or used up")
    store_options(parser)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            found = store.grants(ended=args.ended)
        if args.json:
            print_json_list(found)
            return
        for one in found:
            _report(args, one)
        if not found:
            tell("No grants.")

    return run


def revoke(parser: ArgumentParser) -> Run:
    parser.add_argument("id")
    store_options(parser)

    def run(args: Namespace) -> None:
        with open_store(args) as store:
            _report(args, store.revoke(args.id))

    return run


def _report(args: Namespace, one: Grant) -> None:
    if args.json:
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
