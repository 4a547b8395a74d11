"""Turns one forbidden deed into a check, by what it names."""

import re
from dataclasses import dataclass, field, replace

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import files, harms, places, tools
from heedful.rules.derive.commands import Command, command, option
from heedful.rules.derive.deeds import Deed
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.files import Files
from heedful.rules.derive.marking import FILE_NAME, MARK, MARKS, Marks
from heedful.rules.derive.programs import ALL_PURPOSE, LOOKERS, PLAIN_RUNNERS
from heedful.rules.derive.wording import COMMITS, CREATES, DETERMINERS, EDITS, REACHES, RUNS, SUCH_AS, USES, pattern

_FILES = r"(?:files?|folders?|director(?:y|ies)|dirs?|scripts?|migrations?|lock ?files?|contents?|tree|package)"
_A_COMMAND = pattern(
    rf"{DETERMINERS}(?:(?:raw|bare|plain|destructive|interactive|system|global|standalone|local|regular|native"
    r"|built-in|bash|shell"
    rf"|command|flag|option|tool|script) )*(?:(?:\S+ ){{1,4}}{SUCH_AS} )?(?P<marks>{MARKS})"
    r"(?: (?P<noun>(?:cli )?commands?|cli|flags?|options?|(?:mcp )?tools?|functions?|scripts?|binary|operations?"
    r"|calls?))?"
    r"(?: (?P<tail>.*))?"
)
_A_PATH = pattern(
    rf"(?:(?:[\w{MARK[1:-1]}-]+ ){{0,3}}?(?:{_FILES}|anything|code|sources?|output|tests?|docs) "
    r"(?:in|under|inside|within|from|of|at|matching) "
    rf"|(?:[\w-]+ ){{1,4}}{SUCH_AS} |(?:in|into|to|under|inside) )?{DETERMINERS}"
    r"(?:(?:(?:auto-?)?generated|root|vendored|compiled|built|real|actual|local|legacy|top-level|file|folder"
    r"|directory) )*"
    rf"(?P<marks>{MARKS})(?: (?P<noun>(?:\w+ )?{_FILES}))?(?: (?:to|into) (?:git|version control|the repo\w*))?"
    rf"(?: (?:in|under|inside) (?:the )?(?P<folder>{MARK})(?: {_FILES})?| with .*)?"
)
_PRONOUN = pattern(
    rf"(?:it|them|(?:this|that|these|those|its|their)(?: (?:generated )?{_FILES})?|anything (?:in )?there)?"
)
_WITH_EXAMPLES = pattern(rf"(.+?),? {SUCH_AS} ({MARKS})")
_IN_FOLDER = pattern(rf" (?:in|under|inside|within|from|to|for) (?:the )?({MARK})(?: {_FILES})?$")
_ENVIRONMENT = pattern(
    rf"(?: (?:in|on|against|to|from|for|with))?(?: (?:the|a|any|our))? (?P<name>{places.ENVIRONMENT})"
    r"(?:$| (?:environments?|mode|console)$|(?= (?:\w+ )?(?:databases?|dbs?|data|tables|clusters?|systems?|resources"
    r"|infrastructure|contexts?)\b))"
)
_ON_BRANCH = pattern(
    r"(?P<verb>push|force-push|commit|merge|work|make changes|make commits|rebase|delete)"
    r"(?: (?:any |your )?(?:code|changes|commits?|anything|work))?(?: (?:to|on|into|onto|against))?(?<!push)(?<!commit)"
    rf" {places.BRANCH}|(?P<bare>push|force-push|commit) (?P<trunk>main|master)"
)
_INSTALLS = pattern(r"(?:install|add) (?:the )?([\w@][\w@/.-]+)(?: (?:for|on|with|via|as a) .*)?")
_CODE_RUN = re.compile(r"(?:[A-Z]\w*\.)+(\w{6,})|((?:DROP|TRUNCATE|DELETE|ALTER)(?: [A-Z]+)*)")
_ROUTINE = frozenset({Effect.COMMIT, Effect.PUSH, Effect.RUN_TESTS, Effect.BUILD, Effect.INSTALL_DEPENDENCIES})


@dataclass(frozen=True, slots=True)
class Context:
    """What the rest of the note lends to a deed."""

    marks: Marks
    by_hand: bool = False
    antecedents: tuple[str, ...] = ()
    """What "it" may stand for, the likeliest first."""
    offers_another_way: bool = False
    commands: list[Command] = field(default_factory=list)
    """Those that a lone flag may belong to."""


@dataclass(frozen=True, slots=True)
class Ban:
    check: Check
    grave: bool = False
    """Worth a question even under a condition that no call shows."""
    unsure: bool = False
    """A call that meets the check may still keep the rule."""
    partial: bool = False
    """Other calls may break the rule too."""
    command: Command | None = None
    files: Files | None = None


def bans(deed: Deed, context: Context) -> list[Ban]:
    """Empty if the deed is not wholly understood."""
    if _PRONOUN.fullmatch(deed.thing) and (deed.thing or deed.verb in EDITS | {"run", "use"}):
        meant = (bans(replace(deed, thing=one), replace(context, antecedents=())) for one in context.antecedents)
        return next(filter(None, meant), [])
    if deed.thing in ("to it", "on it"):
        return [ban for one in context.antecedents[:1] for ban in _of_branch(replace(deed, thing=f"to {one}"), context)]
    if (examples := _WITH_EXAMPLES.fullmatch(deed.thing)) and (
        general := _of_words(replace(deed, thing=examples[1]), context)
    ):
        return general + _of_commands(Deed("use", examples[2]), context)
    if found := _of_branch(deed, context) or _of_files(deed, context) or _of_words(deed, context):
        return found + (_of_words(deed, context) if found[0].partial else [])
    return _narrowed(deed, context) or _of_commands(deed, context)


def _narrowed(deed: Deed, context: Context) -> list[Ban]:
    """A deed in some folder or environment."""
    text = " " + re.sub(MARK, lambda mark: _environment_or(mark[0], context.marks), deed.thing)
    if (folder := _IN_FOLDER.search(text)) and files.is_path(path := context.marks.snippets(folder[1])[0]):
        place, left = files.within(files.at_path(path)), text[: folder.start()]
    elif environment := _ENVIRONMENT.search(text):
        place, left = (
            places.in_environment(environment["name"]),
            text[: environment.start()] + text[environment.end() :],
        )
        is_local = environment["name"].lower() in ("development", "dev", "local")
        if not is_local and (whole := harms.anything(f"{deed.verb}{left}")):
            return [Ban(whole.also(place), unsure=True, partial=True)]
    else:
        return []
    inner = replace(deed, thing=left.strip())
    found = _of_words(inner, context) or _of_commands(inner, context)
    return [replace(ban, check=ban.check.also(place)) for ban in found]


def _environment_or(mark: str, marks: Marks) -> str:
    snippet = marks.snippets(mark)[0]
    return snippet if re.fullmatch(places.ENVIRONMENT, snippet) else mark


def _of_branch(deed: Deed, context: Context) -> list[Ban]:
    text = context.marks.restore(deed.text, quote="")
    found = _ON_BRANCH.fullmatch(re.sub(r"^(?:run )?git ", "", text))
    if not found:
        return []
    verb, name = (found["verb"] or found["bare"]).lower(), found["branch"] or found["trunk"]
    is_plain = name.lower() in (*places.TRUNKS, "develop", "trunk") or re.search(r"\bbranch", text)
    is_pushed_to = "push" in verb and (re.search(MARK, deed.thing) or re.fullmatch(places.ENVIRONMENT, name))
    branch = places.on_branch(name) if is_plain or is_pushed_to else None
    if branch is None:
        return []
    doings = {
        "push": harms.PUSHES,
        "force-push": harms.FORCE_PUSHES,
        "merge": harms.does("merges", Effect.MERGE_LOCALLY, Effect.PUSH),
        "rebase": harms.FORCE_PUSHES,
        "delete": harms.does("deletes", Effect.DELETE_BRANCH),
    }
    doing = doings.get(verb) or either([harms.COMMITS, harms.PUSHES])
    if verb == "merge":
        # A call that merges a pull request does not show into what.
        return [
            Ban(_merging_into(branch), grave=True),
            Ban(harms.does("merges a pull request", Effect.MERGE), unsure=True),
        ]
    return [Ban(doing.also(branch), grave=True)]


def _merging_into(branch: Check) -> Check:
    def test(step: Step, call: ParsedCall) -> bool:
        # The branch that `git merge` names is the one merged from.
        here = replace(step, branches=())
        moved = replace(call, steps=tuple(here if one is step else one for one in call.steps))
        return Effect.MERGE_LOCALLY in step.effects and step.words[:1] == ("merge",) and branch.test(here, moved)

    return Check(f"merges {branch.words}", test)


def _of_files(deed: Deed, context: Context) -> list[Ban]:
    named = _A_PATH.fullmatch(deed.thing)
    if named and deed.verb in CREATES - EDITS and re.match(r"(?:to|into|in) ", deed.thing, re.IGNORECASE):
        return []
    if named:
        snippets = context.marks.snippets(named["marks"])
        is_said = bool(named["noun"]) or named.start("marks") > 4
        folder = "".join(f"{one.rstrip('/')}/**/" for one in context.marks.snippets(named["folder"] or ""))
        paths = [one for one in snippets if files.is_path(one) or (is_said and re.fullmatch(r"[\w-]+", one))]
        plural = (named["noun"] or "").endswith("s")
        sets = [
            files.at_path(folder + ("*" if folder and plural and one[0] == "." else "") + one, plural=plural)
            for one in paths
        ]
    else:
        sets = list(filter(None, [files.of_kind(context.marks.restore(deed.thing, quote=""))]))
    is_history = bool(re.search(r"\bmigrations?\b", context.marks.restore(deed.thing), re.IGNORECASE))
    only_existing = not context.by_hand and (is_history or "existing" in deed.thing.lower())
    is_made = re.search(r"generated|lock", deed.thing, re.IGNORECASE)
    by_hand = context.by_hand or deed.verb == "hand-edit" or bool(is_made and deed.verb in EDITS)
    checks = ((one, files.done_to(deed.verb, one, by_hand=by_hand, only_existing=only_existing)) for one in sets)
    # A call does not show whether a migration has been applied, nor whether a file is the only one that holds secrets.
    is_secret = not named and bool(re.search(r"secret|credential|key", deed.thing, re.IGNORECASE))
    if is_secret and deed.verb in CREATES | {"expose"}:
        return []
    return [
        Ban(
            check,
            unsure=(is_history and only_existing) or (is_secret and deed.verb not in COMMITS),
            partial=is_secret,
            files=one,
        )
        for one, check in checks
        if check
    ]


def _of_words(deed: Deed, context: Context) -> list[Ban]:
    text = context.marks.restore(deed.text, quote="")
    names_a_command = re.fullmatch(MARK, deed.thing) and not re.match(
        "co-?author", context.marks.restore(deed.thing, ""), re.I
    )
    if not names_a_command and (found := harms.harm(text)):
        wipes = found.check is harms.RESETS_DATABASE and "test" not in text
        return [
            Ban(
                found.check.unless(places.for_tests()) if wipes else found.check,
                found.grave,
                unsure=found.check is harms.KILLS,
            )
        ]
    if installs := _INSTALLS.fullmatch(text):
        is_named = deed.verb == "install" or "dependency" in text
        return [Ban(_installing(installs[1]))] if is_named and installs[1].lower() not in ("it", "them") else []
    check = tools.over_amount(text) or (None if names_a_command else tools.by_deed(deed.verb, deed.thing))
    return [Ban(check, partial=True)] if check else []


def _installing(package: str) -> Check:
    name = pattern(rf"{re.escape(package)}(?:js|\d*)(?:[@=<>\[].*)?")
    installs = harms.does("installs", Effect.ADD_DEPENDENCY, Effect.INSTALL_GLOBAL)
    return installs.also(Check(f"`{package}`", lambda step, _: any(map(name.fullmatch, step.words[1:]))))


def _of_commands(deed: Deed, context: Context) -> list[Ban]:
    if (
        deed.verb in RUNS
        and (folder := _A_PATH.fullmatch(deed.thing))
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
    found = _of_commands(Deed("use", f"{means['thing']} to {deed.verb} {means['end']}"), context)
    return [replace(ban, check=own.check.also(ban.check)) if own and not ban.command else ban for ban in found]


def _running_in(folder: str) -> Check:
    inside = files.at_path(folder)

    def test(step: Step, call: ParsedCall) -> bool:
        return bool(step.argv) and "/" in step.argv[0] and inside.among([step.argv[0].removeprefix("./")], step, call)

    return Check(f"runs a program in `{folder}`", test)


def _of_snippet(snippet: str, verb: str, noun: str, tail: str, context: Context) -> list[Ban]:
    given_to = re.match(rf"(?:with|on|for|to|in) (?:any )?({MARKS})", tail)
    others = [one for name in context.marks.snippets(given_to[1] if given_to else "") if (one := command(name))]
    if flag := option(snippet, others or (context.commands if len(snippet) == 2 or snippet == "--force" else [])):
        return [Ban(flag, grave=True, unsure=bool(tail) and not others and not tail.startswith("to "))]
    tool = tools.named(snippet, surely="tool" in noun or (verb in ("call", "invoke") and "_" in snippet))
    if tool and not command(snippet):
        return [] if tail else [Ban(tool, partial=not noun and verb != "use")]
    if (code := _CODE_RUN.fullmatch(snippet)) and (verb in RUNS - {"call", "invoke"} or code[2]):
        return [Ban(_running_code(snippet, code[1] or code[2]), grave=True)]
    found = command(snippet, surely=verb in RUNS - {"call", "do"} or noun.startswith(("command", "cli")))
    return _of_command(found, tail, context) if found else []


def _of_command(found: Command, tail: str, context: Context) -> list[Ban]:
    check, step = found.check(), found.step
    if context.by_hand and not step.runners:
        check = check.unless(Check("", _has_an_environment))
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
    is_routine = step.effects <= _ROUTINE and (bool(step.effects) or step.program in LOOKERS) and not step.flags
    is_narrowed = bool(tail) and not re.match(
        r"to |alone|for (?:\S+ )?(?:package|dependenc|install|anything)|for all", tail
    )
    if is_narrowed and is_routine:
        return []
    alike = [] if tail or context.by_hand else _alike(found, context)
    return [Ban(check, grave=not is_routine, unsure=is_narrowed, command=found), *alike]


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
    return bool(runners - PLAIN_RUNNERS - {"npx", "bunx"}) or "venv/" in step.argv[0]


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
