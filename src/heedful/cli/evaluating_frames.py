"""How `eval` shows frame fixtures and the simplification test."""

from heedful.cli.output import say
from heedful.evaluation.frame_simplification import PolicyResult, Simplification
from heedful.evaluation.frames import FrameResults

_HEADINGS = ("policy", "oracle", "harm", "gap", "mean score", "matches gate", "breaches")
_WIDTHS = (10, 8, 6, 9, 12, 14, 0)


def show_frames(results: FrameResults) -> None:
    total = len(results.fixtures)
    say(("Frame fixtures: ", "bold"), f"{total - results.failed} of {total} hold, by the rules and through a store.")
    for one in results.fixtures:
        if not one.held:
            expected, rules, store = map("/".join, (one.expected, one.by_rules, one.by_store))
            got = f"got {rules}" if rules == store else f"the rules gave {rules} and the store {store}"
            say((f"  {one.id}: ", "red"), f"expected {expected}, {got}")
    if results.simplification:
        _show_simplification(results.simplification)


def _show_simplification(test: Simplification) -> None:
    for reader, result in test.readers.items():
        say("\n", (f"Reader {reader}, on {result.fixtures} of them: {result.verdict}", "bold"))
        say((_line(_HEADINGS), "dim"))
        for name, policy in result.policies.items():
            say(_line((name, *_cells(policy))))
    say("\nS1 is hard where corroborated and else query-only, S2 always soft, and fallback always query-only.")
    outcome = f"{test.adopted} matches the gate on every reader."
    if test.adopted is None:
        outcome = "No simpler policy matches the gate on every reader, so none is adopted."
    say((f"{test.verdict}: ", "bold"), outcome)


def _cells(policy: PolicyResult) -> tuple[str, ...]:
    return (
        f"{policy.oracle_matches}/{policy.oracle_compared}",
        str(policy.harm),
        "-" if policy.benefit_gap is None else str(policy.benefit_gap),
        f"{policy.mean_score:.3f}",
        {None: "-", True: "yes", False: "no"}[policy.matches_gate],
        ", ".join(policy.breaches) or "none",
    )


def _line(cells: tuple[str, ...]) -> str:
    return "  " + "".join(cell.ljust(width) for cell, width in zip(cells, _WIDTHS, strict=True))
