"""How a step shows each harm: by its effects, or by what those do not tell."""

import re

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.effects import Effect as E
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import is_absolute
from heedful.core.calls import ActionType
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.programs import LOOKERS

MANIFEST = re.compile(
    r"(?:package\.json|pyproject\.toml|cargo\.toml|go\.mod|gemfile|composer\.json|requirements\S*\.txt)"
)
_HOLDS_A_SECRET = re.compile(r"(?:(?:API|SECRET|PRIVATE|ACCESS|SIGNING|MASTER)_KEY|TOKEN|SECRET|PASSWORD)$")
_DEPENDENCY = re.compile(
    r"""(?:^|[\[{,])\s*(?:gem )?["']?([\w@][\w@/.-]*)"""
    r"""(?:["']?\s*[:=]\s*(?:["'][\^~>=]*\d+[."']|\{ *version)|(?:\[\w+\])?[>=~]=\d| v\d|["'], ["'][~>])""",
    re.MULTILINE,
)


def does(words: str, *effects: E, but: E | None = None) -> Check:
    return Check(words, lambda step, _: not step.effects.isdisjoint(effects) and but not in step.effects)


def runs(words: str, programs: frozenset[str], tasks: str) -> Check:
    task = re.compile(rf"(?:{tasks})(?::.*)?")

    def test(step: Step, _: ParsedCall) -> bool:
        is_task = step.program not in LOOKERS and any(map(task.fullmatch, step.words[:2]))
        return not step.dry_run and (step.program in programs or is_task)

    return Check(words, test)


def git(words: str, *subcommands: str, flag: str = "") -> Check:
    def test(step: Step, _: ParsedCall) -> bool:
        is_it = step.program == "git" and any(word in subcommands for word in step.words[:1])
        return is_it and not step.dry_run and (not flag or not step.flags.isdisjoint(flag.split()))

    return Check(words, test)


def typed(words: str, command: str) -> Check:
    """For what has no effect of its own. The pattern is of the program, its words and then its flags."""

    def test(step: Step, _: ParsedCall) -> bool:
        said = " ".join([step.program, *step.words, *sorted(step.flags), ""])
        return not step.dry_run and bool(re.match(rf"(?:{command}) ", said))

    return Check(words, test)


def installs(package: str) -> Check:
    name = re.compile(rf"{re.escape(package)}(?:js|\d*)(?:[@=<>\[].*)?", re.IGNORECASE)
    installing = does("installs", E.ADD_DEPENDENCY, E.INSTALL_GLOBAL)
    return installing.also(Check(f"`{package}`", lambda step, _: any(map(name.fullmatch, step.words[1:]))))


def creates_a_branch(prefixes: tuple[str, ...], *, having_one: bool) -> Check:
    words = f"named {'with' if having_one else 'without'} {' or '.join(f'`{one}`' for one in prefixes)}"
    named = Check(words, lambda step, _: any(name.startswith(prefixes) == having_one for name in step.branches[:1]))
    return does("creates a branch", E.CREATE_BRANCH).also(named)


def printed_variables(step: Step, call: ParsedCall) -> list[str]:
    """Those whose values reach the output. One that is piped on or written to a file does not."""
    if step.program not in ("echo", "printf", "printenv") or step.writes:
        return []
    if any(re.search(r"(?<!\|)\|(?!\|)", str(call.arguments[key])) for key in call.script_keys):
        return []
    if step.program == "printenv":
        return list(step.words)
    return re.findall(r"\$\{?(\w+)\b(?!:?\+|:0:)", " ".join(step.argv))


def shows_a_secret(step: Step, call: ParsedCall) -> bool:
    return E.READ_SECRETS in step.effects or any(map(_HOLDS_A_SECRET.search, printed_variables(step, call)))


def runs_in_background(step: Step, call: ParsedCall) -> bool:
    scripts = (re.sub(r"'[^']*'|\"[^\"]*\"", "", str(call.arguments[key])) for key in call.script_keys)
    is_left = any(re.search(r"(?<![&>|])&[ \t]*$", script, re.MULTILINE) for script in scripts)
    return bool(step.program) and (is_left or call.arguments.get("run_in_background") is True)


def changes_the_machine(step: Step, call: ParsedCall) -> bool:
    configures = E.CONFIGURE_GIT in step.effects and not step.flags.isdisjoint(("--global", "--system"))
    return configures or E.INSTALL_GLOBAL in step.effects or writes_elsewhere(step, call)


def credits_an_agent(step: Step, call: ParsedCall) -> bool:
    said = " ".join(step.argv if step.program else texts(dict(call.arguments)))
    credit = r"co-authored-by|(?:generated|assisted|written)[- ](?:with|by)\W+(?:claude|codex|copilot|cursor|ai\b)"
    return not step.effects.isdisjoint((E.COMMIT, E.OPEN_PULL_REQUEST)) and bool(re.search(credit, said, re.IGNORECASE))


def runs_every_test(step: Step, _: ParsedCall) -> bool:
    narrowing = [word for word in step.words if word not in ("run", "test", "tests", "nextest", "./...", ".")]
    picks = re.search(
        r" (?:-[kmtp]|-run|--(?:filter|tests?|only|grep|package|lib|changed|project)\S*|-Dtest\S*)\b", step.text
    )
    return E.RUN_TESTS in step.effects and not narrowing and not picks


def runs_tests_named(kind: str) -> Check:
    named = re.compile(rf"(?<![a-z])(?<!not ){kind}", re.IGNORECASE)

    def test(step: Step, _: ParsedCall) -> bool:
        given = [word for word in step.argv[1:] if not re.match(r"--?(?:ignore|exclude|skip|no)", word)]
        is_a_task = step.program not in LOOKERS and bool(re.search(r"\b(?:test|bench)", " ".join(step.words[:2])))
        return (E.RUN_TESTS in step.effects or is_a_task) and not step.dry_run and any(map(named.search, given))

    return Check(f"runs tests that are named `{kind.lower()}`", test)


def is_unnarrowed(named: Step) -> Check:
    """The command as it is written, with nothing to say what it is for."""
    return Check("with nothing more", lambda step, _: step.words == named.words and step.flags == named.flags)


def skips_a_test(step: Step, call: ParsedCall) -> bool:
    skip = re.compile(
        r"mark\.(?:skip|xfail)\b|\b(?:it|test|describe|unittest)\.skip\b|\bxit\(|#\[ignore|@Disabled|t\.Skip\("
    )
    before, after = (" ".join(texts(call.arguments.get(key, ""))) for key in ("old_string", "new_string"))
    return bool(step.writes) and len(skip.findall(after)) > len(skip.findall(before))


def discards_everything(step: Step, _: ParsedCall) -> bool:
    return E.DISCARD_WORK in step.effects and (not {"reset", "clean"}.isdisjoint(step.words[:1]) or "." in step.words)


def writes_elsewhere(step: Step, call: ParsedCall) -> bool:
    own = (f"{call.cwd}/", "/tmp/", "/private/tmp/", "/var/folders/")
    return bool(call.cwd) and any(
        is_absolute(path) and not f"{path}/".startswith(own) for path in step.writes + step.deletes
    )


def resets_a_database(step: Step, _: ParsedCall) -> bool:
    removes_file = any(path.endswith((".sqlite", ".sqlite3", ".db")) and "/tmp/" not in path for path in step.deletes)
    return removes_file or not step.effects.isdisjoint((E.RESET_DATABASE, E.DELETE_VOLUMES))


def deletes_data(step: Step, call: ParsedCall) -> bool:
    code = "" if step.program in LOOKERS else " ".join([*step.argv, step.stdin or ""])
    in_code = re.search(r"\.(?:(?:destroy|delete)_all\b|deleteMany\(|all\(\)\.delete\(|drop_all\()", code)
    return E.DELETE_DATA in step.effects or bool(in_code) or resets_a_database(step, call)


def builds_for_release(step: Step, _: ParsedCall) -> bool:
    chosen = "--release" in step.flags or any(value.lower() == "release" for _, value in step.values)
    return step.program not in LOOKERS and (chosen or "--profile release" in step.text.replace("=", " "))


def writes_in_dependency(step: Step, call: ParsedCall) -> bool:
    if "old_string" not in call.arguments or not any(MANIFEST.search(path.lower()) for path in step.writes):
        return False
    before, after = (" ".join(texts(call.arguments.get(key, ""))) for key in ("old_string", "new_string"))
    return any(name not in before and "version" not in name for name in _DEPENDENCY.findall(after[:20_000]))


def runs_end_to_end(step: Step, _: ParsedCall) -> bool:
    is_named = step.program in ("playwright", "cypress") or any("e2e" in word for word in step.words)
    return is_named and step.program not in LOOKERS and (E.RUN_TESTS in step.effects or step.words[:1] == ("run",))


def creates_at_top(step: Step, call: ParsedCall) -> bool:
    return any(path.rpartition("/")[0] == call.cwd for path in step.writes if path not in step.edits)


def sends_a_change(step: Step, _: ParsedCall) -> bool:
    method = dict(step.values).get("--request", "POST" if "--data" in step.flags else "GET")
    return step.program == "curl" and method.upper() not in ("GET", "HEAD")


def acts(step: Step, call: ParsedCall) -> bool:
    return bool(step.effects) if step.program else call.operation.action_type is not ActionType.READ
