"""Turns one forbidden deed into a check, by what it names."""

import re
from dataclasses import replace

from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import files, harms, messages, places, tools
from heedful.rules.derive.bans import Ban, Context
from heedful.rules.derive.deeds import Deed
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.forbidden_commands import A_PATH, FILES, of_commands
from heedful.rules.derive.marking import MARK, MARKS, Marks
from heedful.rules.derive.programs import FORMATTERS, LINTERS
from heedful.rules.derive.signs import does, installs, runs_tests_named
from heedful.rules.derive.wording import (
    COMMITS,
    CREATES,
    EDITS,
    SUCH_AS,
    pattern,
)

_PRONOUN = pattern(
    rf"(?:it|them|(?:this|that|these|those|its|their)(?: (?:generated )?{FILES})?|(?:anything|files) (?:in )?there|"
    r"(?:its|their) contents?.*)?"
)
_WITH_EXAMPLES = pattern(rf"(.+?),? {SUCH_AS} ({MARKS})")
_IN_FOLDER = pattern(rf" (?:in|under|inside|within|from|to|for) (?:the )?({MARK})(?: {FILES})?$")
_ENVIRONMENT = pattern(
    rf"(?: (?:in|on|against|to|from|for|with))?(?: (?:the|a|any|our))? (?P<name>{places.ENVIRONMENT})"
    r"(?:$| (?:environments?|mode|console)$|(?= (?:\w+ )?(?:databases?|dbs?|data|tables|clusters?|systems?|resources"
    r"|infrastructure|contexts?)\b))"
)
_ON_BRANCH = pattern(
    r"(?P<verb>push|force-push|commit|merge|work|make changes|make commits|rebase|delete)"
    r"(?: (?:any |your )?(?:code|changes|commits?|anything|work))?(?: (?:to|on|into|onto|against|under))?"
    r"(?<!push)(?<!commit)"
    rf" {places.BRANCH}|(?P<bare>push|force-push|commit) (?P<trunk>main|master)"
)
_OF_THE_PAST = pattern(r"\b(?:existing|old|past|previous|applied|committed|merged|shipped|released|deployed)\b")
_SELDOM_TRACKED = pattern(
    r"\b(?:artifacts?|outputs?|builds|binaries|logs|secrets|credentials|caches?|(?:git)?ignored \w+"
    r"|(?:temp|temporary|scratch) files)$"
)
_OUTSIDE = pattern(
    r"(?:edit|modify|change|touch|make changes)(?: any)?(?: files?| code|thing| anything)? "
    rf"outside (?:of )?(?:the )?({MARKS})(?: {FILES})?"
)
_NO_PACKAGE = pattern(r"it|them|anything|things|tools|software|packages|dependencies")
_SOME_TESTS = pattern(
    r"(?:run|execute) (?:the |any |all )?(?:benchmarks|(integration|acceptance|system|functional|smoke|slow|live|load"
    r"|stress|performance|browser|ui) (?:tests|test suite))"
)
_GIT_SETTINGS = pattern(harms.CHANGING_GIT_CONFIG)
_INSTALLS = pattern(r"(?:install|add) (?:the )?([\w@][\w@/.-]+)(?: (?:for|on|with|via|as a) .*)?")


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
        return general + of_commands(Deed("use", examples[2]), context)
    if deed.verb in COMMITS and _SELDOM_TRACKED.search(deed.thing):
        named = _of_files(deed, context)
        return [*named, Ban(harms.ADDS_IGNORED, unsure=True, partial=not named)]
    if found := _of_branch(deed, context) or _of_files(deed, context) or _of_words(deed, context):
        return found + (_of_words(deed, context) if found[0].partial else [])
    if (outside := _OUTSIDE.fullmatch(deed.text)) and all(
        map(files.is_path, own := context.marks.snippets(outside[1]))
    ):
        return [Ban(files.changed_outside(own), unsure=True)]
    listed = _of_files(replace(deed, thing=examples[2]), context) if examples and deed.verb not in CREATES else []
    return _narrowed(deed, context) or of_commands(deed, context) or [replace(ban, unsure=True) for ban in listed]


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
        if deed.verb in ("commit", "work"):
            return []
        is_local = environment["name"].lower() in ("development", "dev", "local")
        if not is_local and (whole := harms.anything(f"{deed.verb}{left}")):
            return [Ban(whole.also(place), unsure=True, partial=True)]
    else:
        return []
    inner = replace(deed, thing=left.strip())
    found = _of_words(inner, context) or of_commands(inner, context)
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
    is_pushed_to = (
        verb in ("push", "force-push", "commit")
        and re.search(r"\b(?:to|on|onto) ", text)
        and (re.search(MARK, deed.thing) or re.fullmatch(places.ENVIRONMENT, name))
    )
    branch = places.on_branch(name) if is_plain or is_pushed_to else None
    if branch is None:
        return []
    doings = {
        "push": harms.PUSHES,
        "force-push": harms.FORCE_PUSHES,
        "merge": does("merges", Effect.MERGE_LOCALLY, Effect.PUSH),
        "rebase": harms.FORCE_PUSHES,
        "delete": does("deletes", Effect.DELETE_BRANCH),
    }
    doing = doings.get(verb) or either([harms.COMMITS, harms.PUSHES])
    if verb == "merge":
        # A call that merges a pull request does not show into what.
        return [
            Ban(_merging_into(branch), grave=True),
            Ban(does("merges a pull request", Effect.MERGE), unsure=True),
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
    named = A_PATH.fullmatch(deed.thing)
    if named and deed.verb in CREATES - EDITS and re.match(r"(?:to|into|in) ", deed.thing, re.IGNORECASE):
        return []
    if named:
        snippets = context.marks.snippets(named["marks"])
        is_said = bool(named["noun"]) or named.start("marks") > 4
        folder = "".join(f"{one.rstrip('/')}/**/" for one in context.marks.snippets(named["folder"] or ""))
        paths = [one for one in snippets if files.is_path(one) or (is_said and re.fullmatch(r"[\w-]+", one))]
        # "Do not create `.rb` files", under some heading, is seldom meant of the whole project.
        if deed.verb in CREATES and not folder and not re.search(r"\bnew\b", deed.thing):
            paths = [one for one in paths if not re.fullmatch(r"\*?\.(?!md|env)\w+", one)]
        plural = (named["noun"] or "").endswith("s")
        sets = [
            files.at_path(folder + ("*" if folder and plural and one[0] == "." else "") + one, plural=plural)
            for one in paths
        ]
    else:
        sets = list(filter(None, [files.of_kind(context.marks.restore(deed.thing, quote=""))]))
    is_history = bool(re.search(r"\bmigrations?\b", deed.thing, re.IGNORECASE))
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
            unsure=(is_history and bool(_OF_THE_PAST.search(deed.thing))) or (is_secret and deed.verb not in COMMITS),
            partial=is_secret,
            grave=bool(named),
            files=one,
        )
        for one, check in checks
        if check
    ]


def _of_words(deed: Deed, context: Context) -> list[Ban]:
    text = context.marks.restore(deed.text, quote="")
    is_a_subject = re.match("co-?author", context.marks.restore(deed.thing, ""), re.I) or _GIT_SETTINGS.fullmatch(text)
    names_a_command = re.fullmatch(MARK, deed.thing) and not is_a_subject
    if not names_a_command and (found := harms.harm(text)):
        wipes = found.check is harms.RESETS_DATABASE and "test" not in text
        return [
            Ban(
                found.check.unless(places.for_tests()) if wipes else found.check,
                found.grave,
                unsure=found.check in (harms.KILLS, harms.DESTROYS, harms.CHANGES_THE_MACHINE),
                worded=True,
            )
        ]
    if package := _INSTALLS.fullmatch(text):
        is_named = deed.verb == "install" or "dependency" in text or package[1].lower() in LINTERS | FORMATTERS
        return [Ban(installs(package[1]))] if is_named and not _NO_PACKAGE.fullmatch(package[1]) else []
    if kind := _SOME_TESTS.fullmatch(text):
        return [Ban(runs_tests_named(kind[1] or "bench"), worded=True)]
    if found_in := messages.forbidden(context.marks.restore(deed.text)):
        return [Ban(found_in, unsure=True)]
    check = tools.over_amount(text) or (None if names_a_command else tools.by_deed(deed.verb, deed.thing))
    return [Ban(check, partial=True)] if check else []
