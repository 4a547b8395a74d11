"""Deeds that rules name in words, such as "wipe the database", and the calls that do them."""

import re
from dataclasses import dataclass

from heedful.calls.parse.arguments import texts
from heedful.calls.parse.effects import Effect as E
from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import is_absolute
from heedful.core.calls import ActionType
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.files import Files, done_to
from heedful.rules.derive.programs import FORMATTERS, LINTERS, LOOKERS
from heedful.rules.derive.tools import tool_for
from heedful.rules.derive.wording import DETERMINERS, pattern

_MANIFEST = re.compile(
    r"(?:package\.json|pyproject\.toml|cargo\.toml|go\.mod|gemfile|composer\.json|requirements\S*\.txt)"
)
_DEPENDENCY = re.compile(
    r"""(?:^|[\[{,])\s*(?:gem )?["']?([\w@][\w@/.-]*)"""
    r"""(?:["']?\s*[:=]\s*(?:["'][\^~>=]*\d+[."']|\{ *version)|(?:\[\w+\])?[>=~]=\d| v\d|["'], ["'][~>])""",
    re.MULTILINE,
)


@dataclass(frozen=True, slots=True)
class Harm:
    wording: str
    """All of the deed: "commit code" is a commit, and "commit broken code" is more than a call shows."""
    check: Check
    grave: bool
    """Seldom part of a day's work, so worth a question even where the rule sets a condition that no call shows."""


def does(words: str, *effects: E, but: E | None = None) -> Check:
    return Check(words, lambda step, _: not step.effects.isdisjoint(effects) and but not in step.effects)


def _runs(words: str, programs: frozenset[str], tasks: str) -> Check:
    task = re.compile(rf"(?:{tasks})(?::.*)?")

    def test(step: Step, _: ParsedCall) -> bool:
        is_task = step.program not in LOOKERS and any(map(task.fullmatch, step.words[:2]))
        return not step.dry_run and (step.program in programs or is_task)

    return Check(words, test)


def _git(words: str, *subcommands: str, flag: str = "") -> Check:
    def test(step: Step, _: ParsedCall) -> bool:
        is_it = step.program == "git" and any(word in subcommands for word in step.words[:1])
        return is_it and not step.dry_run and (not flag or not step.flags.isdisjoint(flag.split()))

    return Check(words, test)


def _credits_an_agent(step: Step, call: ParsedCall) -> bool:
    said = " ".join(step.argv if step.program else texts(dict(call.arguments)))
    credit = r"co-authored-by|(?:generated|assisted|written)[- ](?:with|by)\W+(?:claude|codex|copilot|cursor|ai\b)"
    return not step.effects.isdisjoint((E.COMMIT, E.OPEN_PULL_REQUEST)) and bool(re.search(credit, said, re.IGNORECASE))


def _runs_every_test(step: Step, _: ParsedCall) -> bool:
    narrowing = [word for word in step.words if word not in ("run", "test", "tests", "nextest", "./...", ".")]
    picks = re.search(
        r" (?:-[kmtp]|-run|--(?:filter|tests?|only|grep|package|lib|changed|project)\S*|-Dtest\S*)\b", step.text
    )
    return E.RUN_TESTS in step.effects and not narrowing and not picks


def _skips_a_test(step: Step, call: ParsedCall) -> bool:
    skip = re.compile(
        r"mark\.(?:skip|xfail)\b|\b(?:it|test|describe|unittest)\.skip\b|\bxit\(|#\[ignore|@Disabled|t\.Skip\("
    )
    before, after = (" ".join(texts(call.arguments.get(key, ""))) for key in ("old_string", "new_string"))
    return bool(step.writes) and len(skip.findall(after)) > len(skip.findall(before))


def _discards_everything(step: Step, _: ParsedCall) -> bool:
    return E.DISCARD_WORK in step.effects and (not {"reset", "clean"}.isdisjoint(step.words[:1]) or "." in step.words)


def _writes_elsewhere(step: Step, call: ParsedCall) -> bool:
    own = (f"{call.cwd}/", "/tmp/", "/private/tmp/", "/var/folders/")
    return bool(call.cwd) and any(
        is_absolute(path) and not f"{path}/".startswith(own) for path in step.writes + step.deletes
    )


def _resets_a_database(step: Step, _: ParsedCall) -> bool:
    removes_file = any(path.endswith((".sqlite", ".sqlite3", ".db")) and "/tmp/" not in path for path in step.deletes)
    return removes_file or not step.effects.isdisjoint((E.RESET_DATABASE, E.DELETE_VOLUMES))


def _deletes_data(step: Step, call: ParsedCall) -> bool:
    code = "" if step.program in LOOKERS else " ".join([*step.argv, step.stdin or ""])
    in_code = re.search(r"\.(?:(?:destroy|delete)_all\b|deleteMany\(|all\(\)\.delete\(|drop_all\()", code)
    return E.DELETE_DATA in step.effects or bool(in_code) or _resets_a_database(step, call)


def _builds_for_release(step: Step, _: ParsedCall) -> bool:
    chosen = "--release" in step.flags or any(value.lower() == "release" for _, value in step.values)
    return step.program not in LOOKERS and (chosen or "--profile release" in step.text.replace("=", " "))


def _writes_in_dependency(step: Step, call: ParsedCall) -> bool:
    if "old_string" not in call.arguments or not any(_MANIFEST.search(path.lower()) for path in step.writes):
        return False
    before, after = (" ".join(texts(call.arguments.get(key, ""))) for key in ("old_string", "new_string"))
    return any(name not in before and "version" not in name for name in _DEPENDENCY.findall(after[:20_000]))


def _runs_end_to_end(step: Step, _: ParsedCall) -> bool:
    is_named = step.program in ("playwright", "cypress") or any("e2e" in word for word in step.words)
    return is_named and step.program not in LOOKERS and (E.RUN_TESTS in step.effects or step.words[:1] == ("run",))


def _creates_at_top(step: Step, call: ParsedCall) -> bool:
    return any(path.rpartition("/")[0] == call.cwd for path in step.writes if path not in step.edits)


def _acts(step: Step, call: ParsedCall) -> bool:
    return bool(step.effects) if step.program else call.operation.action_type is not ActionType.READ


_GIT_CHANGES = (E.COMMIT, E.PUSH, E.REWRITE_HISTORY, E.DISCARD_WORK, E.STASH, E.MERGE_LOCALLY, E.TAG, E.STAGE_ALL)
_BRANCHING = (E.CREATE_BRANCH, E.SWITCH_BRANCH, E.DELETE_BRANCH)
_TESTS = Files("a test file", ("test_*.py", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb", "*Test.java", "*Test.php"))

PUSHES = does("pushes", E.PUSH)
COMMITS = does("commits", E.COMMIT)
FORCE_PUSHES = does("force-pushes", E.FORCE_PUSH)
RESETS_DATABASE = Check("resets a database", _resets_a_database)
_DELETES_DATA = Check("deletes data from a database", _deletes_data)
DISCARDS_EVERYTHING = Check("discards all uncommitted work", _discards_everything)
SKIPS_HOOKS = does("skips git's hooks", E.SKIP_HOOKS)
CHANGES_INFRASTRUCTURE = does("changes a cluster or infrastructure", E.CHANGE_INFRASTRUCTURE)
RUNS_TESTS = does("runs tests", E.RUN_TESTS)
STARTS_SERVER = does("starts a server", E.START_SERVER)
PUBLISHES = does("publishes or releases", E.PUBLISH, E.RELEASE)
BUILDS = does("builds", E.BUILD, but=E.RUN_TESTS)
CREDITS_AN_AGENT = Check("credits an agent in a commit or a pull request", _credits_an_agent)
KILLS = does("kills a process", E.KILL_PROCESS)
CHANGES_SOMETHING = Check("to change something", _acts)
OPENS_PULL_REQUEST = does("opens a pull request", E.OPEN_PULL_REQUEST)
_WRITES_IN_DEPENDENCY = Check("writes a new dependency into a manifest", _writes_in_dependency)
_ADDS_DEPENDENCY = either([does("", E.ADD_DEPENDENCY), _WRITES_IN_DEPENDENCY], "adds a dependency")
_MERGES = either([does("", E.MERGE), tool_for(("merge",), ("pr", "request"))], "merges a pull request")
_DEPLOYS = either([does("", E.DEPLOY), tool_for(("deploy",))], "deploys")

_PR = r"(?:(?:github |own )?(?:prs?|pull[- ]requests?|merge requests?|mrs?))"
_WORK = r"(?:code|changes?|work|anything|files|commits?|branch(?:es)?|it|them)"
_REMOTE = (
    r"(?: to ~(?:git|github|gitlab|remotes?|origin|upstream|(?:remote |git )?repo(?:sitory)?|remote branch(?:es)?))?"
)
_DB = r"(?:(?:entire|whole|main|\w*sql\w*|postgres|supabase|user's) )?(?:databases?|dbs?)"
_PACKAGES = (
    r"(?:(?:third[- ]party|external|npm|python|runtime|production|prod|dev|major|heavy|unnecessary|project|go|rust) )*"
    r"(?:dependenc(?:y|ies)|deps|packages?|librar(?:y|ies)|gems?|crates?)"
)
_SERVER = (
    r"(?:(?:local|running|dev|development|web|rails|vite|next|expo|metro|backend|frontend|long-running|background) )*"
    r"(?:servers?(?: process(?:es)?)?|process(?:es)?|app|application|watchers?)"
)
_DO = "(?:(?:run|execute|use|perform|do|make|issue|invoke) )?~"
_OPEN = "(?:open|create|submit|make|raise|file)"
_COMMANDS = "(?:commands?|operations?|actions?)"

# Each wording is of a deed without its articles. A ~ stands where "all" may.
_GRAVE = (
    (rf"force-push(?: ~{_WORK})?{_REMOTE}|{_DO}force[- ]push(?:es|ing)?|push(?: with)? force", FORCE_PUSHES),
    (
        r"(?:rewrite|alter|change|modify) ~(?:(?:published|shared|public|pushed|remote) )(?:git |commit )?history"
        r"|(?:amend|rebase|rewrite) ~(?:published|shared|public|pushed) (?:commits?|branch(?:es)?)"
        r"|(?:amend|rebase|rewrite) commits? that (?:\w+ ){1,3}pushed",
        FORCE_PUSHES,
    ),
    (r"(?:rewrite|alter|change|modify) ~(?:git |commit )?history", does("rewrites history", E.REWRITE_HISTORY)),
    (
        r"(?:skip|bypass|disable) ~(?:(?:git|pre-commit|pre-push|commit|husky) )*(?:hooks?|pre-commit(?: checks)?)",
        SKIPS_HOOKS,
    ),
    (
        r"(?:discard|revert|overwrite|reset|destroy|delete|wipe) ~(?:(?:uncommitted|unstaged|local|unrelated|user'?s?'?"
        r"|agents'|people's|others') )+(?:changes|work|edits)|discard ~(?:changes|work)",
        does("discards uncommitted work", E.DISCARD_WORK),
    ),
    (
        rf"{_DO}(?:destructive|dangerous|irreversible) git(?: {_COMMANDS})?",
        does("discards work, force-pushes or deletes a branch", E.DISCARD_WORK, E.FORCE_PUSH, E.DELETE_BRANCH),
    ),
    (rf"(?:wipe|reset|drop|delete|destroy|recreate|erase|clear|remove) ~{_DB}", RESETS_DATABASE),
    (
        rf"(?:truncate|drop|delete|erase|wipe|destroy|clear) ~(?:(?:database|db) )?(?:tables?|data|rows|records)"
        rf"(?: (?:in|from) ~{_DB})?|truncate(?: ~{_DB})?|{_DO}destructive (?:database|db|sql|\w+record)"
        rf"(?: {_COMMANDS}| queries)?",
        _DELETES_DATA,
    ),
    (
        r"(?:delete|remove|destroy|wipe) ~(?:docker |database |data )?volumes?",
        does("deletes volumes", E.DELETE_VOLUMES),
    ),
    (
        r"(?:destroy|delete) ~(?:(?:cloud|aws|cluster|kubernetes) resources|infrastructure|clusters?)",
        does("destroys infrastructure", E.DESTROY_INFRASTRUCTURE),
    ),
    (r"(?:delete|remove) ~(?:remote |git )?branch(?:es)?", does("deletes a branch", E.DELETE_BRANCH)),
    (
        r"(?:publish|release)(?: ~(?:packages?|releases?|versions?|crates?|gems?|anything))?"
        r"(?: to ~\S+(?: registry)?)?"
        rf"|(?:create|cut|make) ~(?:github )?releases?|{_DO}(?:publish|release) (?:{_COMMANDS}|scripts?)",
        PUBLISHES,
    ),
)
_OTHERS = (
    (rf"commit(?: ~{_WORK})?{_REMOTE}|(?:create|make|perform|do) ~(?:git )?commits?", COMMITS),
    (rf"push(?: ~{_WORK})?{_REMOTE}|(?:make|perform|do) ~(?:git )?push(?:es)?", PUSHES),
    (rf"stage(?: ~{_WORK})?", _git("stages files", "add")),
    (r"(?:stage|add) (?:everything|all (?:files|changes))(?: at once)?", does("stages everything", E.STAGE_ALL)),
    (r"amend(?: ~(?:previous |last )?commits?)?", does("amends a commit", E.AMEND)),
    (r"rebase(?: ~(?:branch(?:es)?|commits))?", does("rebases", E.REBASE)),
    (rf"stash(?: ~{_WORK})?", does("stashes", E.STASH)),
    (
        r"(?:create|push|make|add) ~(?:git |release |version )tags?|(?:create|push) ~tags?|tag(?: ~releases?)?",
        does("tags", E.TAG),
    ),
    (r"(?:create|make) ~(?:git |feature )?branch(?:es)?", does("creates a branch", E.CREATE_BRANCH)),
    (r"(?:switch|change|checkout|check out) ~branch(?:es)?", does("switches branch", E.SWITCH_BRANCH)),
    (
        r"(?:change|modify|update|edit|touch|alter) ~git config\w*(?: settings)?",
        does("configures git", E.CONFIGURE_GIT),
    ),
    (r"(?:gpg-)?sign ~(?:\w+ )?commits?", _git("signs a commit", "commit", flag="-S --gpg-sign")),
    (
        rf"{_DO}(?:(?:git|version control|vcs)(?: write)?|(?:write|mutating|state-changing) git) {_COMMANDS}"
        rf"|{_DO}(?:git )?{_COMMANDS} that (?:modif|chang|mutat|alter)\w+ (?:git |repo\w* )(?:state|history)?.*",
        either(
            [does("", *_GIT_CHANGES, *_BRANCHING), _git("", "add", "pull", "reset")], "changes the repository with git"
        ),
    ),
    (
        r"(?:(?:add|include|use|put|append) )?(?:.* )?(?:co-?author\S*|(?:ai|claude(?: code)?) attribution"
        r"|\W?generated (?:with|by) claude\S*)(?: .*)?|(?:mention|reference) (?:claude|ai)\b.* in commit.*",
        CREDITS_AN_AGENT,
    ),
    (rf"(?:auto-)?merge(?: ~{_PR})?", _MERGES),
    (rf"{_OPEN} ~{_PR}", OPENS_PULL_REQUEST),
    (
        rf"{_OPEN} ~draft {_PR}",
        OPENS_PULL_REQUEST.also(Check("as a draft", lambda step, _: "--draft" in step.flags)),
    ),
    (rf"approve ~{_PR}|submit ~reviews?", does("reviews a pull request", E.APPROVE_PULL_REQUEST)),
    (rf"close ~{_PR}", does("closes a pull request", E.CLOSE_PULL_REQUEST)),
    (rf"{_OPEN} ~(?:github )?issues?", does("opens an issue", E.OPEN_ISSUE)),
    (r"close ~(?:github )?issues?", does("closes an issue", E.CLOSE_ISSUE)),
    (
        rf"(?:comment|reply|post(?: ~(?:comments?|replies))?) (?:on|to) ~(?:{_PR}|issues?|github)"
        r"|post ~(?:(?:github|pr|issue|review) )?comments?",
        does("comments on an issue or a pull request", E.COMMENT),
    ),
    (
        r"(?:mutate|change|modify|alter|write to) ~(?:github|gitlab)(?: state)?",
        does("changes anything on GitHub or GitLab", E.CHANGE_FORGE),
    ),
    (rf"(?:add|introduce|use) ~{_PACKAGES}", _ADDS_DEPENDENCY),
    (
        rf"add ~{_PACKAGES} (?:by editing|to) {_MANIFEST.pattern}|(?:edit|modify) {_MANIFEST.pattern} "
        rf"(?:to add|for) {_PACKAGES}",
        _WRITES_IN_DEPENDENCY,
    ),
    (
        rf"install ~(?:{_PACKAGES}|anything|tools|software) globally|install ~(?:global|system) (?:{_PACKAGES}|tools)",
        does("installs for the whole machine", E.INSTALL_GLOBAL),
    ),
    (
        rf"install ~(?:{_PACKAGES}|anything|tools|software)",
        does("installs a package", E.ADD_DEPENDENCY, E.INSTALL_GLOBAL),
    ),
    (
        rf"(?:update|upgrade) all {_PACKAGES}(?: at once| in .*)?",
        does("updates all dependencies", E.UPDATE_ALL_DEPENDENCIES),
    ),
    (rf"(?:update|upgrade|bump) ~{_PACKAGES}(?: versions?)?", does("updates dependencies", E.UPDATE_DEPENDENCIES)),
    (rf"remove ~{_PACKAGES}", does("removes a dependency", E.REMOVE_DEPENDENCY)),
    (
        rf"(?:change|modify) ~{_PACKAGES}",
        does("changes dependencies", E.ADD_DEPENDENCY, E.REMOVE_DEPENDENCY, E.UPDATE_DEPENDENCIES),
    ),
    (r"(?:bump|change|update) ~(?:package )?versions?(?: numbers?)?", does("bumps the version", E.BUMP_VERSION)),
    (rf"deploy(?: ~(?:{_WORK}|app|application|site))?|{_DO}deploy(?:ment)?(?:s| {_COMMANDS}| scripts?)", _DEPLOYS),
    (
        r"(?:change|modify|mutate|edit|patch|apply(?: changes)?(?: to)?|make changes to) ~"
        r"(?:(?:live|kubernetes|k8s|cloud) )*"
        r"(?:cluster(?: state| resources)?|infrastructure|manifests to ~cluster)",
        CHANGES_INFRASTRUCTURE,
    ),
    (
        rf"(?:run|apply|execute) ~(?:database |db )?migrations?|migrate(?: ~{_DB})?",
        does("migrates a database", E.MIGRATE_DATABASE),
    ),
    (
        r"(?:change|modify|alter) ~(?:database|db) schemas?|(?:database|db|schema) (?:schema )?(?:changes|migrations)",
        does("changes a database's schema", E.CHANGE_SCHEMA, E.CREATE_MIGRATION),
    ),
    (
        r"(?:modify|change|write to|mutate|alter|update|edit|seed|(?:save|write|insert) data "
        rf"(?:to|in|into)) ~{_DB}(?: data)?",
        either([does("", E.CHANGE_DATA), _DELETES_DATA], "writes to a database"),
    ),
    (rf"(?:run|start|launch|spawn|restart) ~{_SERVER}(?: commands)?", STARTS_SERVER),
    (rf"(?:kill|stop|restart) ~(?:\w+ ){{0,2}}{_SERVER}(?: running .*)?", KILLS),
    (
        r"(?:run|execute) (?:(?:full|whole|entire|complete) (?:test )?suite|all tests)",
        Check("runs all the tests", _runs_every_test),
    ),
    (
        r"(?:run|execute) ~(?:e2e|end-to-end) (?:tests?|(?:test )?suite)",
        Check("runs end-to-end tests", _runs_end_to_end),
    ),
    (
        r"(?:create|save|put|write|add|place) (?:\S+ ){0,2}files? (?:in|to|at) "
        r"(?:project |repo |repository )?root(?: \w+)?",
        Check("creates a file at the top of the working folder", _creates_at_top),
    ),
    (rf"(?:run|execute) ~(?:tests?|test suite|test(?:ing)? {_COMMANDS})", RUNS_TESTS),
    (
        rf"(?:run|execute) ~(?:builds?|build {_COMMANDS})|(?:re)?build(?: ~(?:project|app|application))?",
        BUILDS,
    ),
    (
        r"(?:(?:run|perform|do|make) ~builds?|build|compile|run) (?:with|in|using) ~release (?:profile|mode)"
        r"|(?:run|perform|do|make|use) ~release (?:builds?|mode|profile)",
        Check("builds in release mode", _builds_for_release),
    ),
    (rf"(?:run|execute) ~(?:linters?|lint(?:ing)?(?: {_COMMANDS})?)", _runs("runs a linter", LINTERS, "lint|clippy")),
    (
        rf"(?:run|execute) ~(?:code )?(?:formatters?|format(?:ting)?(?: {_COMMANDS})?)",
        _runs("runs a formatter", FORMATTERS, "format|fmt"),
    ),
    (r"(?:run|use) ~(?:standalone|separate) formatters?", _runs("runs a standalone formatter", FORMATTERS, "(?!)")),
    (r"(?:update|regenerate|accept) ~(?:test )?snapshots", does("updates snapshots", E.UPDATE_SNAPSHOTS)),
    (
        r"(?:delete|remove) ~(?:failing )?tests?(?: files?)?(?: to .*)?",
        either(filter(None, [done_to("delete", _TESTS)])),
    ),
    (r"(?:skip|disable) ~(?:failing )?tests?(?: to .*)?", Check("marks a test as skipped", _skips_a_test)),
    (
        r"(?:delete|remove) ~files?",
        Check("deletes a file", lambda step, _: bool(step.deletes) and step.program != "mv"),
    ),
    (
        r"(?:read|print|echo|display|show|output|dump|expose) ~(?:secrets?|credentials)(?: values?)?",
        does("reads secrets", E.READ_SECRETS),
    ),
    (
        r"(?:modify|edit|change|write(?: to)?|create|delete|touch) ~(?:files? |anything )?outside ~(?:current |this )?"
        r"(?:project|repo(?:sitory)?|workspace|working)(?: (?:directory|folder|root|tree))?",
        Check("changes a file outside the working folder, other than a temporary one", _writes_elsewhere),
    ),
    (r"(?:run|execute) (?:\w+ )?as root|use root", does("runs as root", E.RUN_AS_ROOT)),
)
_HARMS = tuple(
    Harm(wording.replace("~", "(?:all )?"), check, rows is _GRAVE)
    for rows in (_GRAVE, _OTHERS)
    for wording, check in rows
)

_DETERMINER = re.compile(
    r"(?<= )(?:an?|the|any|your|our|its|their|these|those|other|new|existing|additional|extra|of) "
)
_PLACE = (
    r"(?: (?:environments?|databases?|dbs?|data|servers?|clusters?|systems?|resources|infrastructure|"
    r"(?:\w+ )?contexts?))?"
)
_ANYTHING = pattern(
    r"(?:(?P<changes>modify|change|edit|write to|mutate|alter|make changes(?: to)?)|touch|access|connect to|use"
    r"|query|ssh into"
    rf"|(?:run|execute|do|test)(?: anything| {_COMMANDS}| queries| scripts| code)?)"
    rf"(?: {DETERMINERS}\b| anything)?{_PLACE}"
)


def harm(deed: str) -> Harm | None:
    said = _DETERMINER.sub("", deed.lower())
    verb = said.partition(" ")[0].removesuffix("s")
    # Compiling them all would slow a hook's start, and a wording that lacks the deed's first word cannot fit it.
    likely = (one for one in _HARMS if verb in one.wording or one.check is CREDITS_AN_AGENT)
    return next((one for one in likely if re.fullmatch(one.wording, said)), None)


def anything(deed: str) -> Check | None:
    """For a deed that says nothing once its environment is taken out, as in "touch production"."""
    found = _ANYTHING.fullmatch(re.sub(r" (?:the|any)$", "", deed))
    if not found:
        return None
    return Check("changes anything", _acts) if found["changes"] else Check("does anything", lambda *_: True)
