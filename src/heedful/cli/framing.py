"""`reconcile` and `frame`, and the options that `recall` shares with them."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from heedful.cli.commands import Run
from heedful.cli.options import open_store, store_options
from heedful.cli.output import counted, print_json, print_json_list, say, tell
from heedful.core.errors import InputError
from heedful.core.frames import FramePolicy, FrameStep, FrameTimeline, Reconciliation, Relationship, Resolution
from heedful.core.notes import Source
from heedful.frames.decide import when

_COMMITS = 500
_WIDEST = 120


def frame_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("where nothing is known of the frame")
    group.add_argument("--consequential", action="store_true", help="a wrong answer would do harm")
    group.add_argument(
        "--needs-memory", action=BooleanOptionalAction, default=True, help="the task rests on memory (the default)"
    )
    group.add_argument("--abstention-acceptable", action="store_true", help="no answer is an acceptable answer")
    group = parser.add_argument_group("the frame gate")
    policies = [policy.value for policy in FramePolicy]
    group.add_argument("--frame-policy", choices=policies, default="gate", help="default: gate")
    for name, what in (
        ("corroborating", "gives a hard frame (default: ledger and author-merge)"),
        ("cross-project", "may link two projects (default: author-merge)"),
    ):
        group.add_argument(f"--{name}", action="append", metavar="AUTHORITY", help=f"an authority that {what}")


def frame_settings(args: Namespace) -> dict[str, Any]:
    return {
        "frame_policy": args.frame_policy,
        "corroborating_authorities": args.corroborating,
        "cross_project_authorities": args.cross_project,
    }


def stakes(args: Namespace) -> dict[str, Any]:
    return {name: getattr(args, name) for name in ("consequential", "needs_memory", "abstention_acceptable")}


def reconcile(parser: ArgumentParser) -> Run:
    parser.usage = "%(prog)s (A B RELATIONSHIP --authority NAME | --git REPO | --list [ID]) [OPTIONS]"
    parser.add_argument("a", nargs="?", metavar="A", help="a note's id")
    parser.add_argument("b", nargs="?", metavar="B", help="another's")
    parser.add_argument("relationship", nargs="?", metavar="RELATIONSHIP", help=", ".join(Relationship))
    parser.add_argument("--authority", metavar="NAME", help="who vouches for it (with --git, default: ledger)")
    parser.add_argument("--at", metavar="TIME", help="from when it holds (default: now)")
    parser.add_argument("--resolves", action=BooleanOptionalAction, help="default: yes, except for a correspondence")
    parser.add_argument("--id", help="your own id for it")
    parser.add_argument(
        "--source",
        choices=[source.value for source in Source],
        help="who says so (default: operator); with --git, who wrote the messages (default: agent)",
    )
    parser.add_argument("--list", action="store_true", help="list the reconciliations, or those of one note")
    group = parser.add_argument_group("from a repository")
    group.add_argument("--git", metavar="REPO", help="record its commits, and relate each to the tasks that it names")
    group.add_argument("--limit", type=int, help=f"how many of the last commits to read (default: {_COMMITS})")
    group.add_argument("--project", help="the commits' project (default: their task's, else the repository's name)")
    store_options(parser)

    def run(args: Namespace) -> None:
        if args.git is not None:
            _refuse_with(args, "--git", "a", "at", "resolves", "id")
            _from_git(args)
        elif args.list:
            _refuse_with(args, "--list", "b", "authority", "at", "resolves", "id", "source", "limit", "project")
            _list(args)
        else:
            _refuse_with(args, "two notes", "limit", "project")
            _by_hand(args)

    return run


def _refuse_with(args: Namespace, mode: str, *names: str) -> None:
    if args.list and args.git is not None:
        raise InputError("Give --git or --list, not both.")
    for name in names:
        if getattr(args, name) is not None:
            given = "That id" if name in ("a", "b") else f"--{name}"
            raise InputError(f"{given} has no meaning with {mode}. Leave it out.")


def _by_hand(args: Namespace) -> None:
    if args.relationship is None or args.authority is None:
        raise InputError(
            "Name two notes, their relationship and an authority, as in "
            "`heedful reconcile commit-118 intent-401 completes --authority ledger`; or pass --git REPO."
        )
    given = {name: value for name in ("at", "resolves", "id", "source") if (value := getattr(args, name)) is not None}
    with open_store(args) as store:
        added = store.reconcile(args.a, args.b, args.relationship, authority=args.authority, **given)
    if args.json:
        print_json(added)
    else:
        _show(added)


def _list(args: Namespace) -> None:
    with open_store(args) as store:
        found = store.reconciliations(args.a)
    if args.json:
        print_json_list(found)
        return
    for one in found:
        _show(one)
    if not found:
        tell("No reconciliations.")


def _from_git(args: Namespace) -> None:
    from pathlib import Path

    from heedful.integrations.git import reconcile_commits
    from heedful.integrations.git_log import repository_name

    def progress(done: int, total: int) -> None:
        if done < total:
            tell(f"Recorded {done:,} of {total:,} commits.")

    # A mistyped repository must not leave an empty store behind.
    repository_name(Path(args.git).expanduser())
    given = {name: value for name in ("authority", "project", "source") if (value := getattr(args, name)) is not None}
    limit = _COMMITS if args.limit is None else args.limit
    with open_store(args, create=True) as store:
        report = reconcile_commits(store, args.git, limit=limit, progress=progress, **given)
    if args.limit is None and report.read == limit:
        tell(f"Only the last {limit} commits were read. --limit reads more.")
    if args.json:
        print_json(report)
        return
    for one in report.reconciliations:
        _show(one)
    added = counted(len(report.reconciliations), "reconciliation")
    say(f"Read {counted(report.read, 'commit')}: recorded {len(report.recorded):,}, and added {added}.")
    if report.recorded and not report.reconciliations:
        tell("No new commit names a note by its id or its ticket, as `Fixes PAY-12` does.")


def _show(one: Reconciliation) -> None:
    unresolved = "" if one.resolves or one.relationship is Relationship.CORRESPONDENCE else ", does not resolve"
    said = f"  (by {one.authority}{unresolved})"
    say((f"{one.id}  {one.at.date()}  ", "dim"), f"{one.a} ", (one.relationship, "bold"), f" {one.b}", (said, "yellow"))


def frame(parser: ArgumentParser) -> Run:
    parser.add_argument("id", help="the note that stands for the task")
    parser.add_argument("--as-of", metavar="TIME", help="explain it as things stood then")
    frame_options(parser)
    store_options(parser)

    def run(args: Namespace) -> None:
        with open_store(args, **frame_settings(args)) as store:
            timeline = store.frame(args.id, as_of=args.as_of, **stakes(args))
        if args.json:
            print_json(timeline)
        else:
            _show_timeline(timeline)

    return run


def _show_timeline(timeline: FrameTimeline) -> None:
    found = timeline.frame
    say((found.action, "bold"), f"  {found.memory_id}, in project {found.project}")
    say(f"  {timeline.explanation}\n")
    width = max(len(when(at)) for at in (timeline.as_of, *(step.at for step in timeline.steps)))
    past = [step for step in timeline.steps if step.at <= timeline.as_of]
    for step in past:
        _show_step(step, width, "")
    say((f"{when(timeline.as_of):<{width}}  {'as of':<12}  {found.hint}: {found.action}", "bold"))
    for step in timeline.steps[len(past) :]:
        _show_step(step, width, "dim")


def _show_step(step: FrameStep, width: int, style: str) -> None:
    date = (f"{when(step.at):<{width}}  ", "dim")
    if step.resolution is None:
        message = step.message if len(step.message) <= _WIDEST else step.message[:_WIDEST].rsplit(" ", 1)[0] + "…"
        say(date, (f"{step.kind:<12}  {message}", style))
    else:
        colour = "green" if step.resolution is Resolution.RESOLVED else "yellow"
        say(date, (f"{step.kind:<12}  {step.message} ", style), (f"({step.resolution})", colour))
