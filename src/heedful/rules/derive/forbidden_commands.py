"""A deed that names a command, a flag, a tool or a host, and what its last words make of that."""

import re
from dataclasses import replace
from itertools import takewhile

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import files, harms, places, tools
from heedful.rules.derive.bans import Ban, Context
from heedful.rules.derive.commands import Command, command, operator, option, setting
from heedful.rules.derive.deeds import Deed
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.marking import FILE_NAME, MARK, MARKS
from heedful.rules.derive.programs import ALL_PURPOSE, CODE_WORDS, LOOKERS, PLAIN_RUNNERS
from heedful.rules.derive.wording import (
    DETERMINERS,
    REACHES,
    RUNS,
    SUCH_AS,
    USES,
    pattern,
)

FILES = r"(?:files?|folders?|director(?:y|ies)|dirs?|scripts?|migrations?|lock ?files?|contents?|tree|package)"
_A_COMMAND = pattern(
    rf"{DETERMINERS}(?:(?:raw|manual|bare|plain|destructive|interactive|system|global|standalone|local|regular|native"
    r"|built-in|bash|shell|remote|mcp"
    rf"|command|flag|option|tool|script) )*(?:(?:\S+ ){{1,4}}{SUCH_AS} )?(?P<marks>{MARKS})"
    r"(?: (?P<noun>(?:cli )?commands?|cli|flags?|options?|(?:mcp )?tools?|functions?|scripts?|binary|operations?"
    r"|calls?))?"
    r"(?: (?P<tail>.*))?"
)
A_PATH = pattern(
    rf"(?:(?:[\w{MARK[1:-1]}-]+ ){{0,3}}?(?:{FILES}|anything|code|sources?|output|tests?|docs) "
    r"(?:in|under|inside|within|from|of|at|matching) "
    rf"|(?:[\w-]+ ){{1,4}}{SUCH_AS} |(?:in|into|to|under|inside) )?{DETERMINERS}"
    r"(?:(?:(?:auto-?)?generated|root|vendored|compiled|built|real|actual|local|legacy|top-level|file|folder"
    r"|directory) )*"
    rf"(?P<marks>{MARKS})(?: (?P<noun>(?:\w+ )?{FILES}))?(?: (?:to|into) (?:git|version control|the repo\w*))?"
    rf"(?: (?:in|under|inside) (?:the )?(?P<folder>{MARK})(?: {FILES})?)?"
)
_CODE_RUN = re.compile(r"(?:[A-Z]\w*\.)+(\w{6,})|((?:DROP|TRUNCATE|DELETE|ALTER)(?: [A-Z]+)*)")
_ROUTINE = frozenset({Effect.COMMIT, Effect.PUSH, Effect.RUN_TESTS, Effect.BUILD, Effect.INSTALL_DEPENDENCIES})
_FILTERS = ("head", "tail", "grep", "less", "more")
_AFTER_WORK = Check(
    "on what a build or another job prints",
    lambda step, call: any(one.program not in LOOKERS for one in takewhile(lambda one: one is not step, call.steps)),
)


def is_routine(step: Step) -> bool:
    return step.effects <= _ROUTINE and (bool(step.effects) or step.program in LOOKERS) and not step.flags


def shell_sign(snippet: str, context: Context) -> Check | None:
    sign = operator(snippet)
    return sign.also(_AFTER_WORK) if sign and snippet == "|" and context.of_output else sign


def of_commands(deed: Deed, context: Context) -> list[Ban]:
    if (
        deed.verb in RUNS
        and (folder := A_PATH.fullmatch(deed.thing))
        and re.search(r"scripts? (?:in|under) ", deed.thing)
    ):
        return [Ban(_running_in(one)) for one in context.marks.snippets(folder["marks"])]
    named = _A_COMMAND.fullmatch(deed.thing)
    if not named:
        return _by_means_of(deed, context)
    snippets, noun, tail = context.marks.snippets(named["marks"]), named["noun"] or "", named["tail"] or ""
    hosts = [host for one in snippets if not FILE_NAME.fullmatch(one) and (host := places.at_host(one))]
    if hosts and deed.verb in REACHES | {""}:
        return [Ban(host, grave=True) for host in hosts]
    if deed.verb not in RUNS | USES | {""}:
        return _by_means_of(deed, context)
    return [ban for snippet in snippets for ban in _of_snippet(snippet, deed.verb, noun.lower(), tail, context)]


def _by_means_of(deed: Deed, context: Context) -> list[Ban]:
    """In "skip the hooks with `--no-verify`" and "install packages using `pip`", the means is what a call shows."""
    means = re.fullmatch(
        rf"(?P<end>.*?) ?\b(?:with|using|via|through) (?:{SUCH_AS} )?(?P<thing>(?:the )?{MARKS}(?: \w+)?)", deed.thing
    )
    if not means or deed.verb in ("", "prefix"):
        return []
    own = harms.harm(f"{deed.verb} {means['end']}".strip())
    if deed.verb == "start" and not own:
        return []
    found = of_commands(Deed("use", f"{means['thing']} to {deed.verb} {means['end']}"), context)
    return [replace(ban, check=own.check.also(ban.check)) if own and not ban.command else ban for ban in found]


def _fed_by(source: str) -> Check:
    """To pipe one program through another forbids neither of them alone."""
    named = next((found for word in re.findall(r"[\w.-]+", source.lower()) if (found := command(word))), None)
    feeds = named.check() if named else Check("", lambda *_: True)

    def test(step: Step, call: ParsedCall) -> bool:
        return any(feeds.test(earlier, call) for earlier in takewhile(lambda one: one is not step, call.steps))

    return Check(f"after `{named.text}`" if named else "after another command", test)


def _running_in(folder: str) -> Check:
    inside = files.at_path(folder)

    def test(step: Step, call: ParsedCall) -> bool:
        return "/" in step.invoked and inside.among([step.invoked.removeprefix("./")], step, call)

    return Check(f"runs a program in `{folder}`", test)


def _of_snippet(snippet: str, verb: str, noun: str, tail: str, context: Context) -> list[Ban]:
    if sign := shell_sign(snippet, context):
        return [Ban(sign)] if context.of_shell or snippet[0] == "2" else []
    if verb in ("set", "override", "export") and re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", snippet):
        return [] if tail else [Ban(setting(snippet), grave=True)]
    given_to = re.match(rf"(?:with|on|for|to|in) (?:any )?({MARKS})", tail)
    others = [one for name in context.marks.snippets(given_to[1] if given_to else "") if (one := command(name))]
    if flag := option(snippet, others or (context.commands if len(snippet) == 2 else [])):
        is_narrowed = bool(tail) and not others and not tail.startswith("to ")
        is_terse = len(snippet) == 2
        return [] if is_narrowed and is_terse else [Ban(flag, grave=not is_terse, unsure=is_narrowed)]
    is_called = verb in ("call", "invoke") or context.of_tools
    tool = tools.named(snippet, surely="tool" in noun or (is_called and "_" in snippet))
    if tool and not command(snippet):
        return [] if tail else [Ban(tool, partial=not noun and verb != "use")]
    if (code := _CODE_RUN.fullmatch(snippet)) and (verb in RUNS - {"call", "invoke"} or code[2]):
        return [Ban(_running_code(snippet, code[1] or code[2]), grave=True)]
    if context.of_code and snippet in LOOKERS and verb not in RUNS:
        return []
    # What is to be replaced by a command is one.
    is_replaced = verb == "use" and context.offers_another_way and snippet.isalpha() and snippet not in CODE_WORDS
    found = command(snippet, surely=verb in RUNS - {"call", "do"} or noun.startswith(("command", "cli")) or is_replaced)
    if found and verb == "run" and len(found.step.argv) > 1 and re.match(r"(?:for|from) ", tail):
        return [Ban(found.check(), unsure=True, command=found)]
    return _of_command(found, tail, context) if found else []


def _of_command(found: Command, tail: str, context: Context) -> list[Ban]:
    check, step = found.check(), found.step
    if context.by_hand and not step.runners:
        check = check.unless(Check("", _has_an_environment))
    if context.of_output and step.program in _FILTERS and len(step.argv) == 1:
        check = check.also(_AFTER_WORK)
    if tail.startswith("fed by"):
        return [Ban(check.also(_fed_by(context.marks.restore(tail.removeprefix("fed by"), ""))), command=found)]
    given = context.marks.snippets(tail)
    if re.fullmatch(rf"with (?:the )?{MARKS}(?: \w+)?", tail) and (
        flags := [*filter(None, (option(one, [found]) for one in given))]
    ):
        return [Ban(either(flags), grave=True)]
    if (
        onto := re.fullmatch(rf"(?:to|on|against) {places.BRANCH}", context.marks.restore(tail, ""))
    ) and step.program == "git":
        return [Ban(check.also(places.on_branch(onto["branch"])), grave=True, command=found)]
    if re.match(r"(?:that|which) (?:\w+,? ){0,3}(?:modif|chang|mutat|writ|delet|creat|alter)", tail):
        return [Ban(check.also(harms.CHANGES_SOMETHING), command=found)]
    is_bare = not (step.words or step.flags)
    if tail and step.program in ALL_PURPOSE and is_bare:
        purpose = _purpose(tail)
        return [Ban(check.also(purpose), command=found)] if purpose else []
    if tail and not re.match(r"(?:to|for|in|on|as|with|from|at|against|inside|outside|alone|globally)\b", tail):
        return []
    if re.match(
        r"in (?:\w+ )?(?:code|scripts?|docs|documentation|dockerfiles?|ci|tests|examples|comments)\b", tail, re.I
    ):
        return []
    is_narrowed = bool(tail) and not re.match(
        r"to |alone|for (?:\S+ )?(?:package|dependenc|install|anything)|for all", tail
    )
    if is_narrowed and (is_routine(step) or (is_bare and not context.offers_another_way)):
        return []
    grave = (not is_bare or bool(step.effects) or context.by_hand) and (
        step.program not in LOOKERS or not is_routine(step)
    )
    alike = [] if tail or context.by_hand else _alike(found, context)
    return [
        Ban(check, grave=grave, unsure=is_narrowed, command=found),
        *alike,
    ]


def _alike(found: Command, context: Context) -> list[Ban]:
    """The same deed by another command, or by a tool. The rule does not name it, so it only asks."""
    checks = [one for one in (harms.DISCARDS_EVERYTHING, harms.SKIPS_HOOKS) if found.meets(one)]
    checks += [harms.RESETS_DATABASE.unless(places.for_tests())] if found.meets(harms.RESETS_DATABASE) else []
    effects = found.step.effects
    if not context.offers_another_way and not found.step.flags and not found.step.env:
        checks += [one for one in (harms.STARTS_SERVER, harms.PUBLISHES) if found.meets(one)]
        if effects and found.step.program in ("git", "gh", "glab") and not found.step.branches:
            by_tool = Check(f"does what `{found.text}` does through a tool", lambda step, _: effects <= step.effects)
            checks.append(by_tool.unless(Check("", lambda step, _: bool(step.program))))
    return [Ban(one, unsure=True) for one in checks]


def _has_an_environment(step: Step, _: ParsedCall) -> bool:
    """It is not run "directly" if something such as `uv run` chooses the program."""
    runners = {runner.split()[0] for runner in step.runners}
    return bool(runners - PLAIN_RUNNERS - {"npx", "bunx"}) or "venv/" in step.invoked


def _purpose(tail: str) -> Check | None:
    """What a program of many uses must be seen doing: "`sed` to read a file", "`python` for JSON"."""
    if re.search(r"\b(?:edit|writ|modif|creat|chang)\w*", tail, re.IGNORECASE):
        return Check("to write a file", lambda step, _: bool(step.writes))
    if re.search(r"\b(?:read|view|display)\w*", tail, re.IGNORECASE):
        return Check("to read a file", lambda step, _: bool(step.reads) and not step.writes)
    if re.search(r"\b(?:filter|search|find|truncat|limit|pip|run|execut|output|install)\w*", tail, re.IGNORECASE):
        return Check("", lambda *_: True)
    subject = re.search(r"\b(?:[A-Z]{3,}|GitHub)\b", tail)
    return subject and Check(f"on {subject[0]}", lambda step, _: subject[0].lower() in " ".join(step.argv).lower())


def _running_code(snippet: str, name: str) -> Check:
    said = pattern(rf"\b{name}[ (;'\"]" if name.isupper() else rf"\.{name}\b")

    def test(step: Step, call: ParsedCall) -> bool:
        if step.program:
            return step.program not in LOOKERS and bool(said.search(" ".join([*step.argv, step.stdin or ""])))
        return bool(step.effects) and any(map(said.search, texts(dict(call.arguments))))

    return Check(f"runs `{snippet}`", test)
