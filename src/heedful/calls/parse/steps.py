"""One command's steps: itself, and whatever it runs in turn."""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from heedful.calls.parse.argv import ASSIGNMENT, Arguments, sort_arguments
from heedful.calls.parse.effects import Effect, with_implied
from heedful.calls.parse.parsed import Step
from heedful.calls.parse.paths import LONGEST_PATH, resolve
from heedful.calls.parse.recipients import is_url
from heedful.calls.parse.sql import effects_of_sql
from heedful.calls.parse.table import Programs, Role, program_named

MAX_NESTING = 12
MAX_STEPS = 2_000

_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$|(?<=.)@[\w.^~-]+$|==[\w.]+$", re.IGNORECASE)
_VERSIONED = re.compile(r"(python|pip|pypy|php|ruby|node)[\d.]+")
_NO_EFFECT = frozenset({"--help", "--dry-run", "--dryrun", "--dry"})
_REAL_RUN = frozenset({"none", "false", "0"})
_DEVICE = re.compile(r"/dev/(?:null|std\w+|tty|fd/\d+)|-|nul|\$null", re.IGNORECASE)
_REMOTE = re.compile(r"(?:[\w.-]+@)?[\w.-]{2,}:")
_UPLOAD = re.compile(r"(?:[^=@<\s]*=?)[@<]([^;]+)")
_SECRET_FLAG = re.compile(r"--?(?:[\w-]*[-_])?(?:password|passwd|passphrase|token|secret|api-?key)", re.IGNORECASE)
_TAG = re.compile(r"refs/tags/|v?\d+\.\d+")


@dataclass(frozen=True, slots=True)
class Setting:
    """Where a command runs, and what it is handed."""

    cwd: str | None = None
    runners: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    stdin: str | None = None
    """What is piped in, where the script shows it."""
    piped: Step | None = None
    """The command whose output is piped in."""
    depth: int = 0


@dataclass(slots=True)
class Script:
    """Collects the steps of a script."""

    read_inner: Callable[["Script", str, Setting, str], None]
    """Reads a script within it, given the program that would run it."""
    added: Programs | None = None
    steps: list[Step] = field(default_factory=list)
    understood: bool = True


def program_name(written: str) -> str:
    name = _SUFFIX.sub("", written.replace("\\", "/").rpartition("/")[2]) or written
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name


def add_command(script: Script, argv: Sequence[str], setting: Setting) -> None:
    """Adds the command's step, and then those of what it runs."""
    assigned = 0
    while assigned < len(argv) and ASSIGNMENT.match(argv[assigned]):
        assigned += 1
    if assigned:
        env = tuple((name, value) for name, _, value in (one.partition("=") for one in argv[:assigned]))
        argv, setting = argv[assigned:], replace(setting, env=setting.env + env)
    if not argv or not argv[0]:
        return
    if setting.depth > MAX_NESTING or len(script.steps) > MAX_STEPS:
        script.understood = False
        return
    name = program_name(argv[0])
    if re.search(r"[$`*?]", name):
        script.understood = False
    program = program_named(name, script.added) or program_named(name.lower(), script.added)
    found = sort_arguments(program, argv[1:], script.added)
    for folder in found.of(Role.CWD):
        setting = replace(setting, cwd=resolve(folder, setting.cwd))
    takes = next((row.stdin for row in reversed(found.rows) if row.stdin), None)
    if takes and not found.inner and not found.of(takes):
        _take_stdin(script, found, takes, setting)
    step = _step(script, program.name if program else name, argv, found, setting)
    script.steps.append(step)
    if step.wraps:
        _add_wrapped(script, step, found, setting)


def _take_stdin(script: Script, found: Arguments, takes: Role, setting: Setting) -> None:
    if setting.stdin is not None:
        found.roles.append((takes, setting.stdin))
    elif setting.piped and takes is Role.SCRIPT:
        script.understood = False


def _step(script: Script, name: str, argv: Sequence[str], found: Arguments, setting: Setting) -> Step:
    wraps = bool(found.inner or found.of(Role.SCRIPT))
    own = argv[: -len(found.inner)] if found.inner and found.inner == list(argv[-len(found.inner) :]) else argv
    dry = _is_dry(found)
    branches, pushed = _branches(found)
    step = Step(
        program=name,
        words=tuple(found.words),
        flags=frozenset(found.flags - {"--"}),
        runners=setting.runners,
        text=shlex.join(own),
        cwd=setting.cwd,
        effects=frozenset() if dry else _effects(script, name, found, setting) | pushed,
        argv=tuple(argv),
        spelled=" ".join([name, *found.spelled]),
        values=tuple(found.values),
        env=setting.env,
        wraps=wraps,
        dry_run=dry,
        branches=branches,
        secrets=_secrets(found),
        prose=tuple(found.of(Role.TEXT)),
    )
    return with_paths(step, [(Role.VALUE, value) for _, value in found.roles] if dry else found.roles)


def _is_dry(found: Arguments) -> bool:
    real = {flag for flag, value in found.values if value.lower() in _REAL_RUN}
    return bool(found.flags & _NO_EFFECT - real) or "dry_run" in found.traits


def _effects(script: Script, name: str, found: Arguments, setting: Setting) -> frozenset[str]:
    effects = {effect for row in found.rows for effect in row.does}
    tasks = found.of(Role.TASK)
    if name.endswith((".sh", ".ps1")):
        tasks.append(name.rpartition(".")[0])
    for task in tasks:
        rows = sort_arguments(program_named("any-task", script.added), [task]).rows
        effects.update(*(row.does for row in rows))
    for text in found.of(Role.SQL):
        effects |= effects_of_sql(text)
    runs_input = any(row.stdin in (Role.SCRIPT, Role.CODE) for row in found.rows) and not found.inner
    if runs_input and setting.piped and setting.piped.program in ("curl", "wget", "invoke-webrequest"):
        effects.update(() if found.of(Role.SCRIPT, Role.CODE) else (Effect.RUN_DOWNLOADED_CODE.value,))
    if effects & {Effect.COMMIT, Effect.PUSH} and any(map(_turns_hooks_off, setting.env)):
        effects.add(Effect.SKIP_HOOKS.value)
    return frozenset(effects)


def _turns_hooks_off(variable: tuple[str, str]) -> bool:
    name, value = variable
    return name in ("SKIP", "HUSKY_SKIP_HOOKS", "LEFTHOOK_EXCLUDE") or (name in ("HUSKY", "LEFTHOOK") and value == "0")


def _branches(found: Arguments) -> tuple[tuple[str, ...], frozenset[str]]:
    """The branches that are named, and what a refspec's own spelling does."""
    branches, effects = found.of(Role.BRANCH), []
    for refspec in found.of(Role.REFSPEC):
        target = refspec.removeprefix("+").rpartition(":")[2]
        effects += [Effect.FORCE_PUSH] if refspec.startswith("+") else []
        if _TAG.match(target):
            effects.append(Effect.TAG)
            continue
        effects += [Effect.DELETE_BRANCH] if refspec.startswith(":") else []
        branches.append(target.removeprefix("refs/heads/"))
    named = tuple(one for one in branches if one not in ("HEAD", "@", "") and not re.search("[$`]", one))
    return named, with_implied(*effects)


def _secrets(found: Arguments) -> tuple[str, ...]:
    passwords = [login.partition(":")[2] for login in found.of(Role.LOGIN)]
    named = [value for flag, value in found.values if _SECRET_FLAG.fullmatch(flag)]
    return tuple(dict.fromkeys(filter(None, found.of(Role.SECRET) + passwords + named)))


def with_paths(step: Step, roles: Iterable[tuple[Role, str]]) -> Step:
    """The step with these paths added to its own."""
    paths: dict[Role, list[str]] = {}
    for role, value in roles:
        if role is Role.UPLOAD and (upload := _UPLOAD.match(value)):
            role, value = Role.READ, upload[1]
        if role in _PATH_ROLES and _is_path(value):
            paths.setdefault(role, []).append(resolve(value, step.cwd))
    if not paths:
        return step

    def of(own: tuple[str, ...], *wanted: Role) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*own, *(path for role in wanted for path in paths.get(role, ()))]))

    # The destination may be a folder, which the call does not always show.
    sources = of((), Role.PACK, Role.MOVE)
    for target in list(paths.get(Role.INTO, ())):
        if len(sources) > 1 or not posixpath.splitext(target)[1]:
            paths[Role.INTO] += [resolve(posixpath.basename(source), target) for source in sources]
    return replace(
        step,
        reads=of(step.reads, Role.READ, Role.SEARCH, Role.PACK),
        writes=of(step.writes, Role.WRITE, Role.CREATE, Role.EDIT, Role.INTO),
        deletes=of(step.deletes, Role.DELETE, Role.MOVE),
        creates=of(step.creates, Role.CREATE),
        edits=of(step.edits, Role.EDIT),
        whole=of(step.whole, Role.PACK, Role.DELETE, Role.MOVE),
        searches=of(step.searches, Role.SEARCH),
        mentions=of(step.mentions, Role.VALUE),
    )


_PATH_ROLES = frozenset(
    {Role.VALUE, Role.READ, Role.SEARCH, Role.PACK, Role.WRITE, Role.CREATE, Role.EDIT, Role.DELETE, Role.MOVE}
    | {Role.INTO}
)


def _is_path(value: str) -> bool:
    if not 0 < len(value) <= LONGEST_PATH or "\n" in value or _DEVICE.fullmatch(value) or value == "{}":
        return False
    return value.startswith("file://") or not (is_url(value) or _REMOTE.match(value))


def _add_wrapped(script: Script, step: Step, found: Arguments, setting: Setting) -> None:
    elsewhere = "elsewhere" in found.traits
    inside = replace(
        setting,
        cwd=None if elsewhere else setting.cwd,
        runners=(*setting.runners, " ".join([step.program, *found.runner])),
        depth=setting.depth + 1,
    )
    for text in found.of(Role.SCRIPT):
        script.read_inner(script, text, replace(inside, stdin=None) if text == setting.stdin else inside, step.program)
    command: list[str] = []
    for word in (*found.inner, ";"):
        if word != ";":
            command.append(word)
            continue
        add_command(script, command, inside)
        command = []
