"""Orders that give a job one way of being done: "only use `spin` for linting". Another way is asked about."""

import re
from collections.abc import Iterator
from dataclasses import replace

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import harms
from heedful.rules.derive.bans import Ban
from heedful.rules.derive.commands import Command, command, has_runner
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.marking import MARK, MARKS, Marks
from heedful.rules.derive.programs import is_program
from heedful.rules.derive.wording import AGENT, pattern

_JOBS = tuple(
    (pattern(words), check)
    for words, check in (
        (r"(?:unit )?test(?:s|ing)?", harms.RUNS_TESTS),
        (r"build(?:s|ing)?|compil(?:e|ing|ation)", harms.BUILDS),
        (r"lint(?:ers?|ing)?", harms.LINTS),
        (r"format(?:ters?|ting)?", harms.FORMATS),
        (r"deploy(?:s|ing|ments?)?", harms.DEPLOYS),
        (r"releas(?:es?|ing)|publish(?:ing)?", harms.PUBLISHES),
        (r"(?:database |db )?migrations", harms.MIGRATES),
    )
)
_FILLING = pattern(r"\b(?:all|any|every|the|your|run|running|execute|code|project|app|commands?|operations|tasks)\b")
_FIRM = pattern(r"\b(?:always|only|exclusively|must)\b")
_OPENING = rf"(?:(?:{AGENT}|please|always|only|must) )*"
_BY = r"(?:with|through|via|using)"
_MEANS = rf"(?:[a-z']+ ){{0,3}}(?P<means>{MARKS})(?: (?:targets?|scripts?|commands?|wrapper|recipes?|tasks?|only))?"
_SHAPES = (
    pattern(rf"{_OPENING}use {_MEANS} (?:for|to|when) (?P<job>[a-z ,/]+)"),
    pattern(
        r"(?P<job>[a-z ,/]+?) (?:must be|must|is|are) (?:only |always )?(?:done|run|go|made|performed|happen)"
        rf" (?:only |exclusively )?{_BY} {_MEANS}"
    ),
    pattern(rf"{_OPENING}(?P<job>[a-z ,/]+?) (?:only |exclusively )?{_BY} {_MEANS}"),
)
_OF_A_PROGRAM = pattern(rf"all ({MARK}|\w+) (?:changes|operations|deployments) (?:must )?go through \D+")


def bans(phrase: str, marks: Marks, named: list[Command]) -> Iterator[Ban]:
    """`named` are the commands that the note does not forbid."""
    yield from _by_the_program_itself(phrase, marks)
    found = _FIRM.search(phrase) and next(filter(None, (shape.fullmatch(phrase) for shape in _SHAPES)), None)
    if not found:
        return
    means = [one for snippet in marks.snippets(found["means"]) if (one := command(snippet, surely=True))]
    for job in re.split(r",? and |,|/", found["job"]) if means else ():
        said = " ".join(_FILLING.sub("", job).split())
        yield from (done_otherwise(check, [*means, *named]) for words, check in _JOBS if words.fullmatch(said))


def done_otherwise(job: Check, ways: list[Command]) -> Ban:
    programs = {one.step.program for one in ways}

    def is_the_way(step: Step, _: ParsedCall) -> bool:
        return step.program in programs or any(has_runner(step, one) for one in programs)

    return Ban(job.unless(Check(f"goes through `{ways[0].step.program}`", is_the_way)), unsure=True)


def _by_the_program_itself(phrase: str, marks: Marks) -> Iterator[Ban]:
    """ "All Helm changes must go through the pipeline" leaves Helm only for looking."""
    found = _OF_A_PROGRAM.fullmatch(phrase)
    name = marks.restore(found[1], quote="").lower() if found else ""
    if is_program(name) and (program := command(name)):
        changing = replace(harms.CHANGES_INFRASTRUCTURE, words="to change a cluster or infrastructure")
        yield Ban(program.check().also(changing), unsure=True)
