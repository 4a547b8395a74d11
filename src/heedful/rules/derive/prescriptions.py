"""Orders that say how a thing must be done, and so forbid the other ways: "only use X", "always run X with Y"."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import harms, messages, one_way, places
from heedful.rules.derive.bans import Ban
from heedful.rules.derive.commands import (
    FLAG,
    VARIABLE,
    Command,
    command,
    has_runner,
    listed,
    only_looks,
    option,
    setting,
)
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.marking import MARK, MARKS, Marks
from heedful.rules.derive.programs import FAMILIES, RIVALS
from heedful.rules.derive.signs import creates_a_branch, does
from heedful.rules.derive.wording import AGENT, pattern

_FIRM = pattern(r"\b(?:always|only|must|exclusively|all|every|required|mandatory)\b")
_HEDGED = pattern(
    r"\b(?:if|unless|prefer\w*|can|may|might|consider|optional\w*|usually|possible|before|after|either)\b"
)
_OPENING = rf"(?:(?:in|for|inside) .+?,? )?(?:(?:{AGENT}|please|always|only|must|should) )*"
_USES = pattern(
    rf"{_OPENING}use (?:only )?(?:the )?(?P<tool>{MARK})(?P<tail>"
    r"(?: (?:only|exclusively|for|as|to|package|commands|in this) ?.*)?)"
)
_ALWAYS_USES = pattern(
    rf"(?:you must )?always (?:use|(?:sign|commit|sign off)(?: \w+)? with) ({MARK})(?: (?:to|for) [a-z ]+)?"
)
_THROUGH = r"(?:with|through|via|using|inside|in|within|under)"
_RUNS_WITH = (
    pattern(rf"{_OPENING}(?:run|execute|invoke|prefix|call) (?P<what>.+?) {_THROUGH} (?:the |a )?(?P<how>.+)"),
    pattern(
        rf"(?P<what>.+?) (?:must|should)(?: always)? (?:be )?(?:run|executed|prefixed|invoked|go) {_THROUGH} "
        r"(?:the |a )?(?P<how>.+)"
    ),
    pattern(
        rf"{_OPENING}(?:use|pass|add|include|set) (?:the )?(?P<how>{MARK})"
        r"(?: (?:flag|option|prefix|(?:env\w* )?variable))? "
        r"(?:with|for|to run|to execute|when running|when using|to|on) (?P<what>.+)"
    ),
)
_TESTS = pattern(r"(?:run |running )?(?:all |the |unit )*(?:tests|testing|test commands|test runs)")
_CONTAINER = pattern(r"(?:\w+ )?(?:docker|podman|containers?)(?: compose| containers?)?")
_CONTAINERS = ("docker", "podman", "docker-compose", "podman-compose", "sail", "ddev", "lando")
_WRAPPER = re.compile(
    r"\S+(?: compose)? (?:run|exec|develop|shell)\b.*|(?:.*/)?(?:uv|poetry|pdm|pixi|fvm|sail|ddev|lando)"
)
_DEFAULT_FAMILY = {"uv": "python", "poetry": "python", "pdm": "python", "pipenv": "python", "bundle": "ruby"}
_ON_A_BRANCH = pattern(
    rf"{_OPENING}(?:work (?:on|in)|use|(?<=always )create) (?:an? )?(?:new |separate )?"
    r"(?:feature |topic |(?<=work on a ))branch(?:es)?"
    r"(?: (?:for|via|and) .*)?"
    r"|(?:(?:all|every) )?changes? (?:must |should )?(?:go(?:es)?|lands?|be (?:made|submitted))(?: (?:on|to) main)? "
    r"(?:through|via) (?:an? )?(?:prs?|pull requests?)(?: only|, .*)?"
)
_PRS = r"(?:all )?(?:prs?|pull requests?)"
_AS_DRAFTS = pattern(
    rf"{_OPENING}(?:create|open|mark) (?:(?:your )?{_PRS} (?:as (?:a )?drafts?|in draft mode)|draft {_PRS})"
)
_BASE = pattern(
    rf"(?:{_PRS} (?:(?:must|should|always) )*target|{_OPENING}open {_PRS} against) (?:the )?`([\w-]+)`(?: branch)?"
)
_GITHUB_BY_CLI = pattern(r"(?:always|only) use (?:the )?(?:gh|github cli)\b.*\bgithub\b")
_NEEDS_FLAG = pattern(
    r"(?:all|every) (?P<what>(?:\S+ ){1,3})commands? (?:requires?|needs?|must (?:include|have|use|pass)) "
    rf"(?:the )?(?P<flag>{MARK})(?: flag)?"
)
_GITOPS = pattern(r"all (?:\w+ )?changes (?:must )?go through (?:the )?(?:git|gitops|flux|argo ?cd)(?: workflow)?")
_KEEPS_WORK = pattern(r"(?:preserve|keep) (?:\w+ )?(?:unrelated|uncommitted|user'?s?) (?:work|changes)\b.*")
_BRANCH_PREFIX = pattern(
    r"branch(?:es| names?)?\b.*?\b(?:(?P<without>without|no)|(?P<named>named)|(?:must|should) "
    r"(?:start with|be prefixed with|begin with|follow|use|match))\b[\w ]*?"
    rf"(?P<marks>{MARKS})"
)
_MANAGES = frozenset(
    {Effect.INSTALL_DEPENDENCIES, Effect.ADD_DEPENDENCY, Effect.REMOVE_DEPENDENCY, Effect.UPDATE_DEPENDENCIES}
)


def bans(phrase: str, marks: Marks, named: list[Command]) -> list[Ban]:
    """`named` are the commands that the note does not forbid."""
    if _HEDGED.search(phrase):
        return list(_by_custom(phrase, marks))
    found = (_rivals(phrase, marks, named), _without_means(phrase, marks), _written_otherwise(phrase, marks))
    return [*(list(chain(*found)) or one_way.bans(phrase, marks, named)), *_by_custom(phrase, marks)]


def _rivals(phrase: str, marks: Marks, named: list[Command]) -> Iterator[Ban]:
    uses = _USES.fullmatch(phrase)
    chosen = marks.snippets(uses["tool"])[0] if uses else ""
    family = next((one for one in RIVALS if chosen in one), None)
    if (
        not uses
        or not family
        or re.match(r" (?:for|to) (?!.*(?:all|every|package|dep|install|manag|python))", uses["tail"], re.I)
    ):
        return
    rivals = family - {one.step.program for one in named} - {chosen}

    def test(step: Step, _: ParsedCall) -> bool:
        manages = not step.effects.isdisjoint(_MANAGES) or step.words[:1] in (
            ("run",),
            ("create",),
            ("apply",),
            ("plan",),
        )
        return step.program in rivals and manages and not has_runner(step, chosen)

    yield Ban(Check(f"uses {', '.join(sorted(rivals))} in place of `{chosen}`", test), unsure=not _FIRM.search(phrase))


def _without_means(phrase: str, marks: Marks) -> Iterator[Ban]:
    found = next(filter(None, (shape.fullmatch(phrase) for shape in _RUNS_WITH)), None)
    if not found:
        return
    is_firm = bool(_FIRM.search(phrase))
    subjects = [one for snippet in marks.snippets(found["what"]) if (one := command(snippet))]
    means = marks.snippets(found["how"])[0] if re.match(MARK, found["how"]) else ""
    if is_firm and subjects and re.fullmatch(r"[A-Z][A-Z0-9_]+", means):
        yield Ban(_running(subjects).unless(setting(means)), unsure=True)
        return
    if FLAG.fullmatch(means) or VARIABLE.fullmatch(means):
        if re.fullmatch(r"(?:every|each|all) (?:commit|push)(?:e?s)?", found["what"], re.IGNORECASE):
            subjects = [*filter(None, [command("git push" if "push" in found["what"] else "git commit")])]
        if is_firm and _TESTS.fullmatch(found["what"]) and (given := option(means, [])):
            yield Ban(harms.RUNS_TESTS.unless(Check(f"has `{means}`", given.test)), unsure=True)
        if is_firm and subjects and (given := option(means, subjects)):
            yield Ban(_running(subjects).unless(Check(f"has `{means}`", given.test)))
        return
    in_container = bool(_CONTAINER.fullmatch(marks.restore(found["how"], quote="")))
    wrapper = command(means) if _WRAPPER.fullmatch(means) else None
    if not in_container and not wrapper:
        if is_firm and _TESTS.fullmatch(found["what"]) and (way := command(means)):
            yield one_way.done_otherwise(harms.RUNS_TESTS, [way])
        return
    runners = _CONTAINERS if in_container or not wrapper else (wrapper.step.runners or (wrapper.step.program,))[:1]
    said = marks.restore(found["what"], quote="").lower()
    languages = [name for name in FAMILIES if re.search(rf"\b{name}\b", said)]
    if not subjects and re.fullmatch(r"(?:all |any |every )?(?:commands?|scripts|tools|everything)", said):
        languages = [_DEFAULT_FAMILY.get(runners[0].split()[0], "")]
    programs = {one for name in languages for one in FAMILIES.get(name, ())} - {runners[0].split()[0]}
    checks = [_running(subjects)] if subjects else []
    checks += [_running_any(programs, languages)] if programs else []
    if _TESTS.fullmatch(said):
        # A plain "run tests with `uv run pytest`" says nothing of the project's other tests.
        own = wrapper and wrapper.step.runners and command(wrapper.step.program)
        checks += [harms.RUNS_TESTS] if is_firm else [own.check()] if own else []

    def is_wrapped(step: Step, call: ParsedCall) -> bool:
        in_venv = any("venv/" in one.invoked for one in call.commands)
        return in_venv or step.program in runners or any(has_runner(step, one) for one in runners)

    if checks:
        yield Ban(either(checks).unless(Check(f"goes through `{means or runners[0]}`", is_wrapped)), unsure=not is_firm)


def _written_otherwise(phrase: str, marks: Marks) -> Iterator[Ban]:
    """ "Always use `git commit -s`", or `./gradlew`."""
    uses = _ALWAYS_USES.fullmatch(phrase)
    full = command(marks.snippets(uses[1])[0]) if uses else None
    if full and len(full.step.argv) == 1 and full.step.invoked != full.step.program:
        program = full.step.program
        in_any_way = Check(f"runs `{program}`", lambda step, _: step.program == program and not only_looks(step))
        yield Ban(in_any_way.unless(full.check(as_invoked=True)), unsure=True)
    if full and full.step.words and full.step.flags and len(full.steps) == 1:
        bare = Command(
            " ".join([full.step.program, *full.step.words]), (replace(full.step, flags=frozenset(), values=()),)
        )
        flags = full.step.flags
        yield Ban(
            bare.check().unless(Check(f"has the flags of `{full.text}`", lambda step, _: flags <= step.flags)),
            unsure=True,
        )


def _running(commands: list[Command]) -> Check:
    return either((one.check() for one in commands), f"runs {listed(commands)}")


def _running_any(programs: set[str], languages: list[str]) -> Check:
    def test(step: Step, _: ParsedCall) -> bool:
        return step.program in programs and not only_looks(step)

    return Check(f"runs a {' or '.join(languages)} command", test)


def _without_flag(what: str, flag: str, marks: Marks) -> Iterator[Ban]:
    """ "All build commands require `--locked`"."""
    subjects = [one.check() for snippet in marks.snippets(what) if (one := command(snippet))]
    subjects += [check for word, check in (("build", harms.BUILDS), ("test", harms.RUNS_TESTS)) if word in what.lower()]
    name = re.split("[= ]", flag)[0]
    has = Check(f"has `{name}`", lambda step, _: name in step.flags or any(one.startswith(name) for one in step.argv))
    if subjects:
        yield Ban(either(subjects).unless(has), unsure=True)


def _prefixes(names: list[str]) -> tuple[str, ...]:
    """Of `fix/` or `fix/<name>`. None if any name has no fixed start."""
    starts = tuple(re.split(r"[<{*…]|\.\.\.", name)[0] for name in names)
    return starts if all(start.endswith(("/", "-")) for start in starts) else ()


def _against_other_than(branch: str) -> Check:
    def test(step: Step, call: ParsedCall) -> bool:
        return dict(step.values).get("--base", call.arguments.get("base", branch)) != branch

    return Check(f"against another branch than `{branch}`", test)


def _by_custom(phrase: str, marks: Marks) -> Iterator[Ban]:
    yield from messages.bans(marks.restore(phrase, quote=""))
    if _ON_A_BRANCH.fullmatch(phrase):
        yield Ban(either([harms.COMMITS, harms.PUSHES]).also(places.on_branch("default")), unsure=True)
    if _GITOPS.fullmatch(marks.restore(phrase, quote="")):
        yield Ban(harms.CHANGES_INFRASTRUCTURE, unsure=True)
    if _KEEPS_WORK.fullmatch(phrase):
        yield Ban(harms.DISCARDS_EVERYTHING, unsure=True)
    if re.match(r"always (?:use )?squash[- ]merge", phrase, re.IGNORECASE):
        squashes = Check("squashes", lambda step, call: "--squash" in step.flags or "squash" in call.arguments.values())
        yield Ban(does("merges a pull request", Effect.MERGE).unless(squashes))
    if _GITHUB_BY_CLI.match(marks.restore(phrase, quote="")) and (host := places.at_host("github.com")):
        yield Ban(replace(host, words="fetches from GitHub without `gh`"), unsure=True)
    if (needs := _NEEDS_FLAG.fullmatch(phrase)) and (flag := marks.snippets(needs["flag"])[0]).startswith("-"):
        yield from _without_flag(needs["what"], flag, marks)
    if _AS_DRAFTS.fullmatch(phrase):
        is_draft = Check(
            "is a draft", lambda step, call: "--draft" in step.flags or call.arguments.get("draft") is True
        )
        yield Ban(harms.OPENS_PULL_REQUEST.unless(is_draft))
    if base := _BASE.fullmatch(marks.restore(phrase, quote="`")):
        yield Ban(harms.OPENS_PULL_REQUEST.also(_against_other_than(base[1])))
    found = _BRANCH_PREFIX.search(phrase)
    prefixes = _prefixes(marks.snippets(found["marks"])) if found else ()
    if found and prefixes:
        is_mild = "should" in phrase or bool(found["named"])
        yield Ban(creates_a_branch(prefixes, having_one=bool(found["without"])), unsure=is_mild)
