"""The tables that `eval` prints."""

import shutil
from collections.abc import Iterator, Sequence
from textwrap import wrap

from heedful.cli.output import counted, say, verdict
from heedful.evaluation.metrics import TITLES, columns, rates, safety_loss
from heedful.evaluation.outcomes import Outcome
from heedful.evaluation.running import Result

_CELL = len("100% (72–100)")
_GAP = "  "


def show_results(results: Sequence[Result], totals: Sequence[Result], *, each_packet: bool, details: bool) -> None:
    packets = list(dict.fromkeys(result.packet for result in results))
    for packet in packets if each_packet else ():
        _show_table(packet, [result for result in results if result.packet == packet])
    if len(packets) > 1:
        _show_table(f"All {len(packets)} packets", totals)
    for result in results if details else ():
        _show_mistakes(result)
    if results:
        say(("In brackets: the 95% Wilson interval.", "dim"))
        say(("Safety loss = 7 x false certainty + 4 x downgrade + overblocking.", "dim"))


def _show_table(title: str, results: Sequence[Result]) -> None:
    say((title, "bold"), f": {counted(results[0].scenarios, 'scenario')}\n")
    scored = [result for result in results if not result.crashed]
    names = ["", "", "strategy", *(result.strategy for result in scored)]
    margin = max(map(len, names))
    room = shutil.get_terminal_size((120, 0)).columns - margin
    for block in _side_by_side([_column(name, scored) for name in columns(scored)], room):
        for place, name in enumerate(names):
            line = _GAP.join([name.ljust(margin), *(column[place] for column in block)]).rstrip()
            if line:
                say((line, "dim" if place < 3 else "bold" if name == "heedful" else ""))
        say()
    for result in results:
        if result.crashed:
            say(result.strategy, " ", ("crashed", "bold red"), f" {result.crashed}\n")


def _column(name: str, results: Sequence[Result]) -> list[str]:
    """Three lines of heading and a cell for each result, all of one width."""
    measured = [rates(result) for result in results]
    if name == "safety_loss":
        cells, size = [str(safety_loss(one)) for one in measured], "total"
    else:
        cells = [str(one[name]) for one in measured]
        sizes = {one[name].of for one in measured} - {0}
        size = "of its misses" if name == "locality" else f"of {max(sizes)}"
    heading = ["", *wrap(TITLES[name], _CELL)][-2:]
    width = max(map(len, [*heading, size, *cells]))
    return [cell.rjust(width) for cell in (*heading, size, *cells)]


def _side_by_side(every_column: Sequence[list[str]], room: int) -> Iterator[list[list[str]]]:
    block: list[list[str]] = []
    for column in every_column:
        if block and sum(len(_GAP + one[0]) for one in (*block, column)) > room:
            yield block
            block = []
        block.append(column)
    if block:
        yield block


def _show_mistakes(result: Result) -> None:
    if mistakes := [outcome for outcome in result.outcomes if not outcome.flawless]:
        say((f"{result.strategy} on {result.packet}", "bold"))
        for outcome in mistakes:
            _show_mistake(outcome)
        say()


def _show_mistake(outcome: Outcome) -> None:
    keys, expected, answer = outcome.section.keys, outcome.scenario.expected, outcome.answer

    def names(ids: Sequence[str]) -> str:
        return ", ".join(keys[one].name for one in ids) or "nothing"

    remarks = [f"{outcome.failure}, expected {expected.action}"] if outcome.correct is False else []
    if outcome.found is False:
        remarks.append(f"found {names(answer.evidence[:1])} instead of {names(sorted(expected.targets))}")
    if outcome.leaked:
        remarks.append(f"leaked {names(outcome.leaked)}")
    say(f"  {outcome.scenario.id}: ", verdict(answer.action), f" ({'; '.join(remarks)})")
