"""One command's steps: itself, and whatever it runs in turn."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from heedful.calls.parse.argv import Arguments, rows_for, sort_arguments
from heedful.calls.parse.effects import Effect, with_implied
from heedful.calls.parse.parsed import Step
from heedful.calls.parse.paths import resolve
from heedful.calls.parse.sql import effects_of_sql
from heedful.calls.parse.table import Program, Programs, Role, Trait, program_named
from heedful.calls.parse.touching import with_paths

MAX_NESTING = 12
MAX_STEPS = 2_000
MAX_WORDS = 50_000

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SUFFIX = re.compile(r"\.(?:exe|cmd|bat|phar)$|(?<=.)@[\w.^~-]+$|==[\w.]+$", re.IGNORECASE)
_VERSIONED = re.compile(r"(python|pip|pypy|php|ruby|node)[\d.]+")
_NO_EFFECT = frozenset({"--help", "--dry-run", "--dryrun", "--dry", "--whatif", "--what-if"})
_SECRET_FLAG = re.compile(r"--?(?:[\w-]*[-_])?(?:password|passwd|passphrase|token|secret|api-?key)", re.IGNORECASE)
_TAG = re.compile(r"refs/tags/|v\d+\.\d+|\d+\.\d+\.\d+")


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
    words: int = 0
    """How many have been read. Variables and loops can make far more than the text holds."""

    def has(self, step: Step | None, trait: Trait) -> bool:
        program = step and program_named(step.program, self.added)
        return bool(program and any(trait in row.traits for row in program.rows))


def program_name(written: str) -> str:
    name = _SUFFIX.sub("", written.replace("\\", "/").rpartition("/")[2]) or written
    return versioned[1] if (versioned := _VERSIONED.fullmatch(name)) else name


def secrets_in(argv: Sequence[str]) -> tuple[str, ...]:
    """The passwords and tokens in a command that is already split into words. Each is the end of one word."""
    script = Script(lambda *_: None)
    add_command(script, argv, Setting())
    return tuple(secret for step in script.steps for secret in step.secrets)


def add_command(script: Script, argv: Sequence[str], setting: Setting) -> None:
    """Adds the command's step, and then those of what it runs."""
    if assigned := next((n for n, word in enumerate(argv) if not _ASSIGNMENT.match(word)), len(argv)):
        env = tuple((name, value) for name, _, value in (one.partition("=") for one in argv[:assigned]))
        argv, setting = argv[assigned:], replace(setting, env=setting.env + env)
    if not argv or not argv[0]:
        return
    script.words += len(argv)
    if setting.depth > MAX_NESTING or len(script.steps) > MAX_STEPS or script.words > MAX_WORDS:
        script.understood = False
        return
    name, arguments = program_name(argv[0]), list(argv[1:])
    if re.search(r"[$`*?]", name) or (argv[0].startswith(("$(", "`")) and argv[0].endswith((")", "`"))):
        script.understood = False
    program = program_named(name, script.added) or program_named(name.lower(), script.added)
    if program and (meant := next((row.means for row in program.rows if row.means and not row.words), None)):
        program, arguments = program_named(meant[0], script.added), [*meant[1:], *arguments]
    if program is None and arguments[:1] in (["exec"], ["run"]) and (usual := program_named("any-runner")):
        program = replace(usual, name=name)
    found = sort_arguments(program, arguments, script.added)
    for folder in found.of(Role.CWD):
        setting = replace(setting, cwd=resolve(folder, setting.cwd))
    _add_unspoken(script, found, setting)
    step = _step(script, program or Program(name), argv, found, setting)
    script.steps.append(step)
    if step.wraps:
        _add_wrapped(script, step, found, setting)
    elif program is None and _is_a_known_command(arguments, script.added):
        add_command(script, arguments, replace(setting, runners=(*setting.runners, name), depth=setting.depth + 1))


def _is_a_known_command(words: Sequence[str], added: Programs | None) -> bool:
    """A program with a subcommand of its own, as in `git push`. An unknown program before that is taken to run it."""
    program = program_named(words[0], added) if len(words) > 1 else None
    return program is not None and any(row.words for row in sort_arguments(program, words[1:], added).rows)


def _add_unspoken(script: Script, found: Arguments, setting: Setting) -> None:
    """What a command takes when its arguments do not say: its input, or the folder that it is in."""
    takes = next((row.stdin for row in reversed(found.rows) if row.stdin), None)
    if takes and not found.inner and not found.of(takes):
        if setting.stdin is not None:
            found.roles.append((takes, setting.stdin))
        elif setting.piped and takes is Role.SCRIPT:
            script.understood = False
    operands = next((row.operands for row in reversed(found.rows) if row.operands), ())
    if (Role.SEARCH, True) in operands and not found.of(Role.SEARCH) and not setting.piped:
        found.roles.append((Role.SEARCH, "."))
    elif Trait.LISTS in found.traits and not found.words:
        found.roles.append((operands[0][0] if operands else Role.VALUE, "."))


def _step(script: Script, program: Program, argv: Sequence[str], found: Arguments, setting: Setting) -> Step:
    last = found.inner[-1] if found.inner else []
    own = argv[: -len(last)] if last and last == list(argv[-len(last) :]) else argv
    branches, pushed = branches_of(found)
    effects = _effects(script, program, found, setting) | pushed
    dry = _is_dry(found) or bool(effects and own[-1] == "-h" and "-h" in found.flags)
    step = Step(
        program=program.name,
        words=tuple(found.words),
        flags=frozenset(found.flags - {"--"} | ({"-f", "--force"} if Effect.FORCE_PUSH in pushed else set())),
        runners=setting.runners,
        text=shlex.join(own),
        cwd=setting.cwd,
        effects=frozenset() if dry else effects,
        argv=tuple(argv),
        spelled=" ".join([program.name, *found.spelled]).replace(" +", " --force " if pushed else " +"),
        values=tuple(found.values),
        env=setting.env,
        stdin=setting.stdin,
        wraps=bool(found.inner or found.of(Role.SCRIPT)),
        dry_run=dry,
        branches=branches,
        secrets=_secrets(found),
        prose=tuple(found.of(Role.TEXT)),
    )
    roles = [(Role.VALUE, value) for role, value in found.roles if role is not Role.TEXT] if dry else found.roles
    return with_paths(step, [*roles, (Role.VALUE, argv[0])] if "/" in argv[0] else roles)


def _is_dry(found: Arguments) -> bool:
    real = {flag for flag, value in found.values if value.lower() in ("none", "false", "0")}
    asked = bool(found.flags & _NO_EFFECT - real) and "--no-dry-run" not in found.flags
    return asked or Trait.DRY_RUN in found.traits or ("--version" in found.flags and not found.words)


def _effects(script: Script, program: Program, found: Arguments, setting: Setting) -> frozenset[str]:
    effects, tasks = found.does, found.of(Role.TASK)
    # Where every word is a task, as for `rake a b`, the program's own rows speak of each.
    own = program if tasks == found.words else None
    if program.name.endswith((".sh", ".ps1")):
        tasks = [program.name.partition(".")[0]]
    for task in tasks:
        rows = rows_for(own, task) or rows_for(program_named("any-task", script.added), task)
        effects.update(*(row.does for row in rows))
    for text in found.of(Role.SQL):
        effects |= effects_of_sql(text)
    runs_input = any(row.stdin in (Role.SCRIPT, Role.CODE) for row in found.rows)
    if runs_input and not (found.inner or found.of(Role.SCRIPT, Role.CODE)):
        effects.update([Effect.RUN_DOWNLOADED_CODE.value] if script.has(setting.piped, Trait.DOWNLOADS) else [])
    if effects & {Effect.COMMIT, Effect.PUSH} and any(map(_turns_hooks_off, setting.env)):
        effects.add(Effect.SKIP_HOOKS.value)
    return frozenset(effects)


def _turns_hooks_off(variable: tuple[str, str]) -> bool:
    name, value = variable
    return name in ("SKIP", "HUSKY_SKIP_HOOKS", "LEFTHOOK_EXCLUDE") or (name in ("HUSKY", "LEFTHOOK") and value == "0")


def branches_of(found: Arguments) -> tuple[tuple[str, ...], frozenset[str]]:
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
    passwords = [re.sub(r"^[^:%]*.?", "", login) for login in found.of(Role.LOGIN) if not login.startswith("env:")]
    named = [value for flag, value in found.values if _SECRET_FLAG.fullmatch(flag)]
    return tuple(dict.fromkeys(filter(None, found.of(Role.SECRET) + passwords + named)))


def _add_wrapped(script: Script, step: Step, found: Arguments, setting: Setting) -> None:
    inside = replace(
        setting,
        cwd=None if Trait.ELSEWHERE in found.traits else setting.cwd,
        runners=(*setting.runners, " ".join([step.program, *found.runner])),
        depth=setting.depth + 1,
    )
    for text in found.of(Role.SCRIPT):
        given = replace(inside, stdin=None, piped=None) if text == setting.stdin else inside
        script.read_inner(script, text, given, step.program)
    passed: Sequence[str] = step.mentions if Trait.LISTS in found.traits else ()
    if Trait.PASSES_INPUT in found.traits:
        listed = setting.piped.mentions if setting.piped and script.has(setting.piped, Trait.LISTS) else ()
        passed, inside = (setting.stdin or "").split() or listed, replace(inside, stdin=None)
    for command in found.inner:
        if Trait.RUNS_ITSELF in found.traits:
            command = [step.program, *command]
        if passed and ("{}" in command or Trait.PASSES_INPUT in found.traits):
            place = command.index("{}") if "{}" in command else len(command)
            command = [*command[:place], *passed, *command[place + 1 :]]
        add_command(script, command, inside)
