"""Where a deed is forbidden: on a branch, in an environment or at a host."""

import re
from fnmatch import fnmatchcase

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.effects import Effect
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.programs import LOOKERS
from heedful.rules.derive.wording import pattern

TRUNKS = ("main", "master")
BRANCH = r"(?:the |a )?(?:(?:origin|upstream)[/ ])?(?P<branch>[\w./*-]+?)(?: branch(?:es)?)?"
_PROTECTED = ("default", "protected", "shared", "public", "trunk")
_NO_BRANCHES = pattern(r"git|github|gitlab|remotes?|origin|upstream|repo|repository|any|it|npm|pypi|registry|branch\w*")

ENVIRONMENT = r"(?:production|prod|live|staging|development|dev|local|remote)"
_NAMES = {"production": "production|prod|prd|live", "staging": "staging|stage|stg", "test": "test|testing"}
_HOST = re.compile(
    r"(?:https?://)?((?:[a-z0-9*-]+\.)+(?:com|org|net|io|dev|app|ai|co|cloud|internal|local|corp|lan|example|test"
    r"|gov|edu|eu|uk|de)|\d{1,3}(?:\.\d{1,3}){3}|localhost:\d+)(?::\d+)?(/\S*)?"
)
_LOCAL_WORK = frozenset({Effect.BUILD, Effect.INSTALL_DEPENDENCIES, Effect.ADD_DEPENDENCY})


def on_branch(name: str) -> Check | None:
    if _NO_BRANCHES.fullmatch(name):
        return None
    wanted = TRUNKS if name.lower() in _PROTECTED else (name.lower(),)

    def test(step: Step, call: ParsedCall) -> bool:
        named = step.branches or _switched_to(step, call)
        return any(fnmatchcase(branch.lower(), one) for branch in named for one in wanted)

    return Check(f"on the branch {' or '.join(wanted)}", test)


def _switched_to(step: Step, call: ParsedCall) -> tuple[str, ...]:
    """The branch that the call itself has moved to. Which one it started on is not known."""
    current: tuple[str, ...] = ()
    for earlier in call.steps:
        if earlier is step:
            break
        if earlier.program == "git" and earlier.words[:1] in (("checkout",), ("switch",)):
            current = earlier.branches[:1] or earlier.words[1:2]
    return current


def in_environment(name: str) -> Check:
    """A call is taken to be for development unless it names another environment."""
    name = name.lower()
    if name in ("development", "dev", "local"):
        other = _naming("|".join(_NAMES.values()))
        return Check("in development", lambda step, call: not other.search(_settings(step, call)))
    kind = "staging" if name == "staging" else "production"
    named = _naming(_NAMES[kind] + ("|remote|linked" if name == "remote" else ""))

    def test(step: Step, call: ParsedCall) -> bool:
        is_local = (step.effects and step.effects <= _LOCAL_WORK) or (not step.program and _has_paths(step))
        return not is_local and step.program not in LOOKERS and bool(named.search(_settings(step, call)))

    return Check(f"in {kind}", test)


def for_tests() -> Check:
    named = _naming(_NAMES["test"])
    return Check("is for the test environment", lambda step, call: bool(named.search(_settings(step, call))))


def _naming(names: str) -> re.Pattern[str]:
    return pattern(rf"(?<![a-z])(?<!non-)(?<!pre-)(?:{names})(?![a-z])")


def _has_paths(step: Step) -> bool:
    return bool(step.reads or step.writes or step.deletes)


def _settings(step: Step, call: ParsedCall) -> str:
    """The short values that can choose where a step acts. A query or a message that mentions a place chooses none."""
    if not step.program:
        skipped = (*call.content_keys, "query", "pattern", "url", "prompt", "title", "body")
        given = [call.tool, *texts({key: value for key, value in call.arguments.items() if key not in skipped})]
    else:
        given = [*step.argv, *(value for _, value in step.env), (step.cwd or "").removeprefix(call.cwd or "")]
    return " ".join(one for one in given if one not in step.prose and " " not in one.strip())


def at_host(snippet: str) -> Check | None:
    host = _HOST.fullmatch(snippet)
    if not host:
        return None
    name = re.escape(host[1]).replace(r"\*", r"[\w.-]+") + re.escape((host[2] or "").rstrip("/*"))
    named = pattern(rf"(?:^|[/@=.]){name}(?![\w-]|\.\w)")

    def test(step: Step, call: ParsedCall) -> bool:
        if not step.program:
            return any(map(named.search, call.operation.urls))
        given = (*step.argv, *(value for _, value in step.env))
        return step.program not in LOOKERS and any(named.search(one) for one in given if one not in step.prose)

    return Check(f"reaches `{snippet}`", test)
