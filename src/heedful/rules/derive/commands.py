"""A command, flag or variable that a rule names, and whether a step of a call is that."""

import re
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import lru_cache

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.scripts import read_script
from heedful.calls.parse.steps import program_name
from heedful.core.calls import ActionType, Operation
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.marking import FILE_NAME
from heedful.rules.derive.programs import CODE_WORDS, LOOKERS, PLAIN_RUNNERS, is_program

FLAG = re.compile(r"(--?[A-Za-z][\w-]*)(?:[= ](\S+))?")
VARIABLE = re.compile(r"([A-Z][A-Z0-9_]+)=(\S*)")
_PLACEHOLDER = re.compile(r"""<[^<>]*>|\[[^\[\]]*\]|\{[^{}]*\}|["']?(?:\.\.\.|…)["']?|(?<= )\*$""")
_BLANK = "_blank_"
_STAND_IN = re.compile(
    rf".*{_BLANK}.*|(?:some|my|your)[-_]\S+|foo|bar|xx+|package(?:[-_]name)?|pkg|name|branch(?:[-_]name)?|file(?:name)?"
    r"|(?:script|file|foo)\.\w+|path/to/.*|(?-i:[A-Z_]+(?<!HEAD))",
    re.IGNORECASE,
)
_NAME = re.compile(r"[\w.~/-][\w./+@:-]*")
_LOOKS = frozenset({"list", "ls", "show", "status", "help", "view"})
_LOOKING_FLAGS = frozenset({"--version", "--list", "--show-current", "--get"})
_TASK_RUNNERS = frozenset({"make", "rake", "rails", "mvn", "mvnw", "gradle", "gradlew", "mix", "sbt", "nx", "turbo"})


@dataclass(frozen=True, slots=True)
class Command:
    """As a rule writes it. A call is that command if it has all that is written, and maybe more."""

    text: str
    steps: tuple[Step, ...]
    """Each must be in the call, as in `curl ... | sh`. The last is the command proper."""

    @property
    def step(self) -> Step:
        return self.steps[-1]

    def meets(self, check: Check) -> bool:
        """Whether it would, if it were run as written."""
        call = ParsedCall("", {}, Operation(ActionType.EXECUTE), self.steps)
        return check.test(self.step, call)

    def check(self, *, as_invoked: bool = False) -> Check:
        """With `as_invoked`, `./bin/brew` is not `brew`."""

        as_tool = "_".join([self.step.program, *self.step.words]) if self.step.words and not self.step.flags else None

        def test(step: Step, call: ParsedCall) -> bool:
            if not step.program:
                return call.tool.rpartition("__")[2] == as_tool
            # A rule against `env` is about printing the variables, and not about setting one for a command.
            if self.text == "env" and step.wraps:
                return False
            if _is_within(self.step, step):
                return True
            return (
                _is(self.step, step, as_invoked)
                and all(any(_is(wanted, one, as_invoked) for one in call.steps) for wanted in self.steps[:-1])
                and not only_looks(step, self.step)
            )

        return Check(f"runs `{self.text}`", test)


@lru_cache(maxsize=1024)
def command(snippet: str, *, surely: bool = False) -> Command | None:
    """None if it is more likely code or a file. It is `surely` a command if the rule says to run it."""
    text = snippet.removeprefix("$ ").strip()
    filled = _PLACEHOLDER.sub(_BLANK, text).strip("|& ")
    if re.search(r"\w\(|=>|::| = ", re.sub(r"""(["']).*?\1""", "", filled)):
        return None
    script = read_script(filled)
    steps = [step for step in script.steps if step.program]
    if not steps or not _is_command(steps[0], surely):
        return None
    # In `uv run <command>`, the runner is all that is named.
    named = [step for step in steps if _BLANK not in step.program]
    own = [step for step in named if not step.wraps and (step.program != "cd" or len(named) == 1)] or named[-1:]
    return Command(text, tuple(map(_without_stand_ins, own))) if own else None


def _is_command(step: Step, surely: bool) -> bool:
    written = step.invoked
    if not _NAME.fullmatch(written) or written.endswith("/") or written.startswith("-"):
        return False
    if is_program(step.program):
        return surely or len(step.argv) > 1 or step.program not in CODE_WORDS
    if re.match(r"\./|(?:.*/)?(?:bin|scripts?)/", written) or written.endswith((".sh", ".ps1")):
        return True
    if not re.fullmatch(r"[a-z][a-z0-9:-]+", written):
        return surely and bool(FILE_NAME.fullmatch(step.program))
    return surely or any(flag.startswith("--") for flag in step.flags)


def _without_stand_ins(step: Step) -> Step:
    words = tuple(word for word in step.words if not _STAND_IN.fullmatch(word))
    values = tuple(pair for pair in step.values if not _STAND_IN.fullmatch(pair[1]))
    return replace(step, words=words, values=values)


def _is(wanted: Step, step: Step, as_invoked: bool) -> bool:
    return (
        step.program == wanted.program
        # Named alone, `mvnw` is not `mvn`, nor `docker-compose` `docker compose`.
        and (len(wanted.argv) > 1 or program_name(step.invoked) == program_name(wanted.invoked))
        and (not as_invoked or _invoked(step) == _invoked(wanted))
        and wanted.flags <= step.flags
        and _has_words(wanted, step)
        and set(wanted.env) <= set(step.env)
        and all(value in step.values for value in wanted.values)
        and all(has_runner(step, runner) for runner in wanted.runners if as_invoked or _is_telling(runner, wanted))
        and (bool(step.writes) or not any(_BLANK in path for path in wanted.writes))
        and (_BLANK not in wanted.argv[-1] or any(word[:1] != "-" for word in step.argv[len(wanted.words) + 1 :]))
        and ("--" not in wanted.argv or wanted.effects <= step.effects)
    )


def _is_within(wanted: Step, step: Step) -> bool:
    """A rule may leave the program out, as in `db:drop` or `db dump --data-only`."""
    if is_program(wanted.program) or step.program in LOOKERS or step.dry_run or not re.search("[: ]", wanted.text):
        return False
    return (
        f" {' '.join([wanted.program, *wanted.words])} " in f" {' '.join(step.words)} " and wanted.flags <= step.flags
    )


def _is_telling(runner: str, wanted: Step) -> bool:
    """`npx prisma migrate reset` is forbidden however it is run. `sudo pip` and `npx tsc` may be so for the runner."""
    return runner == "sudo" or (not wanted.words and runner.split()[0] not in PLAIN_RUNNERS)


def has_runner(step: Step, runner: str) -> bool:
    return any(f"{one} ".startswith(f"{runner} ") for one in step.runners)


def _invoked(step: Step) -> str:
    folder, _, name = step.invoked.replace("\\", "/").rpartition("/")
    return name if not folder or re.match(r"/(?:usr|s?bin|opt)\b", folder) else f"{folder.rpartition('/')[2]}/"


def _has_words(wanted: Step, step: Step) -> bool:
    if not wanted.words:
        return True
    start = next((place for place, word in enumerate(step.words) if _same(wanted.words[0], word)), None)
    # What stands before the subcommand can only be the value of an option that the table does not know.
    if start is None or (start and step.program not in _TASK_RUNNERS and not _follow_options(step, start)):
        return False
    later = iter(step.words[start + 1 :])
    return all(any(_same(word, one) for one in later) for word in wanted.words[1:])


def _follow_options(step: Step, count: int) -> bool:
    valued = {word for before, word in zip(step.argv, step.argv[1:], strict=False) if before.startswith("-")}
    return step.program != "git" and all(word in valued or "=" in word for word in step.words[:count])


def _same(wanted: str, word: str) -> bool:
    wanted, word = (one.removeprefix("./").rstrip("/") or one[:1] for one in (wanted, word))
    return wanted == word or (len(wanted) > 2 and "*" in wanted and fnmatchcase(word, wanted))


def only_looks(step: Step, named: Step | None = None) -> bool:
    """`git stash list` and `terraform apply --help` are not what a rule against those commands means."""
    said = named or Step()
    if (step.dry_run or step.words[:1] == ("help",)) and not said.dry_run:
        return True
    following = step.words[len(said.words) : len(said.words) + 1]
    asks = bool(said.words and _LOOKS.intersection(following)) or bool(step.flags & _LOOKING_FLAGS - said.flags)
    return asks and not step.effects


def option(snippet: str, of: list[Command]) -> Check | None:
    """A flag or a variable, given to one of those commands. A flag of one letter means nothing without them."""
    if variable := VARIABLE.fullmatch(snippet):
        given = variable[1], variable[2].strip("\"'")
        return Check(f"sets `{snippet}`", lambda step, _: given in step.env) if variable[2] else setting(variable[1])
    flag = FLAG.fullmatch(snippet)
    if not flag or (len(flag[1]) == 2 and not of):
        return None
    name, value = flag[1], "" if _PLACEHOLDER.search(flag[2] or "") else flag[2]

    def test(step: Step, _: ParsedCall) -> bool:
        given = name in step.flags or (name in step.argv and name not in step.prose and not step.wraps)
        return given and not step.dry_run and (not value or f"{name} {value}" in " ".join(step.argv).replace("=", " "))

    passes = Check(f"passes `{snippet}`", test)
    return passes.also(either((one.check() for one in of), f"to {listed(of)}")) if of else passes


def setting(variable: str) -> Check:
    def test(step: Step, _: ParsedCall) -> bool:
        return variable in dict(step.env) or (step.program in ("export", "make") and f" {variable}=" in step.text)

    return Check(f"sets `{variable}`", test)


def operator(snippet: str) -> Check | None:
    """A piece of the shell's own syntax, outside any quotes."""
    if snippet not in ("&&", "||", "|", ";", "2>&1", "$(", "$(...)", "$()", "2>/dev/null"):
        return None
    sign = snippet[:2] if snippet.startswith("$") else snippet

    def test(_: Step, call: ParsedCall) -> bool:
        scripts = (str(call.arguments[key]) for key in call.script_keys)
        return any(sign in re.sub(r"""'[^']*'|"[^"]*"|<<.*""", "", one, flags=re.DOTALL) for one in scripts)

    return Check(f"uses `{snippet}` in a command", test)


def listed(commands: list[Command]) -> str:
    return " or ".join(dict.fromkeys(f"`{one.text}`" for one in commands))
