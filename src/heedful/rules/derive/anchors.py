"""For a deed that is not wholly understood: a question about what it plainly names. It never blocks."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive import files, harms, names, places, prohibitions
from heedful.rules.derive.bans import Ban, Context
from heedful.rules.derive.commands import command, option
from heedful.rules.derive.deeds import Deed
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.forbidden_commands import is_routine, shell_sign
from heedful.rules.derive.marking import FILE_NAME, MARK
from heedful.rules.derive.programs import is_program
from heedful.rules.derive.wording import CREATES, DELETES, EDITS, REACHES, READS, RUNS, SUCH_AS, USES, pattern

_MEANS = pattern(rf"\b(?:with|using|via|through|by running|containing|{SUCH_AS}) (?:\S+ )?(?={MARK})")
_ONLY_TALKS = pattern(
    r"(?:forget|mention|document|worry|assume|confuse|skip|omit|ignore|cancel|interrupt|expect|trust|claim|replace|wait"
    r"|hesitate|bother|kill|stop|prefix|end|finish|start|interfere|mix)\b"
)
_ELSEWHERE = pattern(r"\b(?:in|as|from|of|about|for)\b")
_FOLDERS = pattern(r"(?:(?:files|anything) (?:in|under) )?(?:the |any )?([\w/-]+) (?:director(?:y|ies)|folders?)")
_A_SETTING = pattern(rf"(?:the )?({MARK})(?: (?:setting|value|field|key|option|property))?")
_QUALIFIER = pattern(r" (?:to|through|via|with|using|by|for|in|against|from|already|that|as) .*")
_A_DAYS_WORK = (harms.COMMITS, harms.PUSHES, harms.RUNS_TESTS, harms.BUILDS, harms.OPENS_PULL_REQUEST)


def bans(deed: Deed, context: Context) -> list[Ban]:
    if _ONLY_TALKS.match(deed.text):
        return []
    found = (
        [*_hosts(deed, context)]
        or [*_files(deed, context)]
        or [*_commands(deed, context)]
        or [*_settings(deed, context), *names.bans(deed, context)]
        or [*_subcommands(deed, context)]
        or _in_fewer_words(deed, context)
    )
    return [replace(ban, unsure=True) for ban in found]


def _hosts(deed: Deed, context: Context) -> Iterator[Ban]:
    if deed.verb in (REACHES - {"use"}) | {"send", "post", "connect", "run", "test", "deploy", "push"}:
        hosts = (places.at_host(one) for one in context.marks.snippets(deed.thing) if not FILE_NAME.fullmatch(one))
        yield from (Ban(host) for host in hosts if host)


def _files(deed: Deed, context: Context) -> Iterator[Ban]:
    snippets = context.marks.snippets(deed.thing)
    paths = [one for one in snippets if files.is_path(one) and not _is_an_ending(one)]
    if (folders := _FOLDERS.fullmatch(deed.thing)) and deed.verb in (EDITS | DELETES) - CREATES:
        for named in (files.at_path(f"{name}/") for name in folders[1].lower().split("/")):
            yield from (Ban(check, files=named) for check in [files.done_to(deed.verb, named)] if check)
    if re.search(r"\b(?:with|outside|using|other|than)\b", deed.thing):
        return
    if not deed.verb and re.fullmatch(
        rf"(?!in |under )(?:(?:the|files|anything|everything|in|under) )*{MARK}(?: directory| folder)?", deed.thing
    ):
        # "`vendor/` is off limits" does not say what may not be done there.
        yield from (_part_of(one, []) for one in paths if one.endswith(("/", "*")) or ".env" in one)
        for named in (files.at_path(one) for one in paths if one.endswith((".md", ".txt"))):
            yield from (Ban(check, files=named) for check in [files.done_to("create", named)] if check)
    elif deed.verb in ("clear", "clean", "wipe") or (deed.verb in DELETES and all(map(_is_a_folder, snippets))):
        for named in map(files.at_path, paths):
            yield from (Ban(check, files=named) for check in [files.done_to(deed.verb, named)] if check)
    elif deed.verb in (EDITS | DELETES) - CREATES:
        parts = [one for one in snippets if not files.is_path(one)]
        yield from (_part_of(one, parts) for one in paths)
    elif re.search(rf"{MARK} (?!files?$|contents?$)", deed.thing):
        return
    elif deed.verb in READS - {"load", "search"} or (deed.verb == "use" and re.search(rf"{MARK} files?$", deed.thing)):
        for named in map(files.at_path, paths):
            if check := files.done_to("create" if deed.verb == "use" else deed.verb, named):
                yield Ban(check, files=named)


def _is_an_ending(snippet: str) -> bool:
    """`.ts` is a kind of file, where `.git` and `.env` are one each."""
    return bool(
        re.fullmatch(r"\*\.\w+", snippet) or (re.fullmatch(r"\.(?!env)\w+", snippet) and FILE_NAME.fullmatch(snippet))
    )


def _is_a_folder(snippet: str) -> bool:
    return "/" in snippet and "." not in snippet.rpartition("/")[2]


def _part_of(path: str, parts: list[str]) -> Ban:
    """ "The `version` field in `package.json`" is changed only by an edit that holds that word."""
    named = files.at_path(path)

    def test(step: Step, call: ParsedCall) -> bool:
        written = " ".join(step.argv if step.program else texts([call.arguments[key] for key in call.content_keys]))
        return named.among(step.writes, step, call) and (not parts or any(part in written for part in parts))

    where = "".join(f" where it says `{part}`" for part in parts[:1])
    return Ban(Check(f"changes {named.words}{where}", test), unsure=True, files=named)


def _settings(deed: Deed, context: Context) -> Iterator[Ban]:
    """ "Do not change `minSdk`", in whichever file it is set."""
    if deed.verb in ("change", "modify", "alter", "bump") and (named := _A_SETTING.fullmatch(deed.thing)):
        names = (one for one in context.marks.snippets(named[1]) if re.fullmatch(r"[A-Za-z][\w.-]{3,}", one))
        yield from (Ban(Check(f"changes the value of `{name}`", partial(_sets_anew, name))) for name in names)


def _sets_anew(name: str, step: Step, call: ParsedCall) -> bool:
    def lines(text: object) -> set[str]:
        return set(re.findall(rf"(?<![\w.-]){re.escape(name)}[\"']?[ \t]*[:=][^=].*", str(text)))

    if step.program:
        return step.program in ("sed", "perl") and bool(step.writes and lines(" ".join(step.argv)))
    return bool(step.writes and lines(call.arguments.get("old_string")) - lines(call.arguments.get("new_string")))


def _commands(deed: Deed, context: Context) -> Iterator[Ban]:
    means = _MEANS.search(deed.thing) if deed.verb or "command" in deed.thing else None
    first = re.search(MARK, deed.thing)
    is_run = first and (deed.verb in RUNS | USES or (not deed.verb and not first.start()))
    if not means and (not first or not is_run or _ELSEWHERE.search(deed.thing[: first.start()])):
        return
    is_of_shell = re.search(r"\b(?:commands?|shell|bash)\b", context.marks.restore(deed.thing)) or context.of_shell
    said = re.split(r" (?:for|to|in|as) ", deed.thing[means.end() if means else 0 :])[0]
    for snippet in context.marks.snippets(said):
        if check := option(snippet, []) or (shell_sign(snippet, context) if is_of_shell else None):
            yield Ban(check, grave=True)
        elif (found := command(snippet)) and not is_routine(found.step) and (means or len(found.step.argv) > 1):
            yield Ban(found.check(), grave=True, command=found)


def _subcommands(deed: Deed, context: Context) -> Iterator[Ban]:
    """To "apply Terraform" is to run `terraform apply`."""
    name = context.marks.restore(deed.thing, quote="").lower()
    found = command(f"{name} {deed.verb}") if deed.verb and is_program(name) else None
    if found and found.step.effects:
        yield Ban(found.check(), command=found)


def _in_fewer_words(deed: Deed, context: Context) -> list[Ban]:
    """ "Add heavy native dependencies to the core" is at least to add a dependency."""
    words = _QUALIFIER.sub("", f" {deed.thing}").split()
    if re.search(rf"{MARK}|circular|cyclic|implicit|hidden", deed.thing) or len(words) > 5:
        return []
    verbs = [deed.verb] if deed.verb else ["add"] if {"dependency", "dependencies"} & {*words[-1:]} else []
    for shorter in (Deed(verb, " ".join(words[start:])) for verb in verbs for start in range(len(words) or 1)):
        found = prohibitions.bans(shorter, replace(context, antecedents=()))
        if kept := [replace(ban, grave=False, partial=True) for ban in found if _is_rare(ban, shorter)]:
            return kept
    return []


def _is_rare(ban: Ban, deed: Deed) -> bool:
    """To ask about it needlessly costs little."""
    is_common = re.search(
        r"\b(?:files?|tests?|code|changes|scripts?|data|apps?|application|process\w*|versions?)$", deed.thing
    )
    if ban.files:
        return deed.verb not in CREATES and "readme" not in ban.files.words
    return ban.worded and not is_common and ban.check not in _A_DAYS_WORK
