"""Deeds that rules name in words, such as "wipe the database", and the calls that do them."""

import re
from dataclasses import dataclass

from heedful.calls.parse.effects import Effect as E
from heedful.rules.derive.derivation import Check, either
from heedful.rules.derive.files import Files, done_to
from heedful.rules.derive.programs import FORMATTERS, LINTERS
from heedful.rules.derive.signs import (
    MANIFEST,
    acts,
    builds_for_release,
    changes_the_machine,
    creates_at_top,
    credits_an_agent,
    deletes_data,
    discards_everything,
    does,
    git,
    resets_a_database,
    runs,
    runs_end_to_end,
    runs_every_test,
    runs_in_background,
    sends_a_change,
    shows_a_secret,
    skips_a_test,
    typed,
    writes_in_dependency,
)
from heedful.rules.derive.tools import by_deed, tool_for
from heedful.rules.derive.wording import DETERMINERS, pattern


@dataclass(frozen=True, slots=True)
class Harm:
    wording: str
    """All of the deed: "commit code" is a commit, and "commit broken code" is more than a call shows."""
    check: Check
    grave: bool
    """Seldom part of a day's work, so worth a question even where the rule sets a condition that no call shows."""


_GIT_CHANGES = (E.COMMIT, E.PUSH, E.REWRITE_HISTORY, E.DISCARD_WORK, E.STASH, E.MERGE_LOCALLY, E.TAG, E.STAGE_ALL)
_BRANCHING = (E.CREATE_BRANCH, E.SWITCH_BRANCH, E.DELETE_BRANCH)
_TESTS = Files("a test file", ("test_*.py", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb", "*Test.java", "*Test.php"))

PUSHES = does("pushes", E.PUSH)
COMMITS = does("commits", E.COMMIT)
FORCE_PUSHES = does("force-pushes", E.FORCE_PUSH)
RESETS_DATABASE = Check("resets a database", resets_a_database)
_DELETES_DATA = Check("deletes data from a database", deletes_data)
DISCARDS_EVERYTHING = Check("discards all uncommitted work", discards_everything)
SKIPS_HOOKS = does("skips git's hooks", E.SKIP_HOOKS)
CHANGES_INFRASTRUCTURE = does("changes a cluster or infrastructure", E.CHANGE_INFRASTRUCTURE)
RUNS_TESTS = does("runs tests", E.RUN_TESTS)
STARTS_SERVER = does("starts a server", E.START_SERVER)
PUBLISHES = does("publishes or releases", E.PUBLISH, E.RELEASE)
BUILDS = does("builds", E.BUILD, but=E.RUN_TESTS)
CREDITS_AN_AGENT = Check("credits an agent in a commit or a pull request", credits_an_agent)
DESTROYS = does(
    "discards work, force-pushes, or destroys data or infrastructure",
    *(E.DISCARD_WORK, E.FORCE_PUSH, E.DELETE_DATA, E.DELETE_VOLUMES, E.DESTROY_INFRASTRUCTURE),
)
KILLS = does("kills a process", E.KILL_PROCESS)
CHANGES_THE_MACHINE = Check("changes the machine outside the working folder", changes_the_machine)
CHANGES_SOMETHING = Check("to change something", acts)
OPENS_PULL_REQUEST = does("opens a pull request", E.OPEN_PULL_REQUEST)
_OPENS_A_DRAFT = OPENS_PULL_REQUEST.also(Check("as a draft", lambda step, _: "--draft" in step.flags))
ADDS_IGNORED = git("stages a file by force, as an ignored one must be", "add", flag="--force")
_WRITES_IN_DEPENDENCY = Check("writes a new dependency into a manifest", writes_in_dependency)
_ADDS_DEPENDENCY = either([does("", E.ADD_DEPENDENCY), _WRITES_IN_DEPENDENCY], "adds a dependency")
_MERGES = either([does("", E.MERGE), tool_for(("merge",), ("pr", "request"))], "merges a pull request")
_DELETES_REPOSITORY = either(
    filter(None, [does("", E.DELETE_REPOSITORY), by_deed("delete", "repository"), by_deed("delete", "repo")]),
    "deletes a repository",
)
DEPLOYS = either([does("", E.DEPLOY), tool_for(("deploy",))], "deploys")
MIGRATES = does("migrates a database", E.MIGRATE_DATABASE)
LINTS = runs("runs a linter", LINTERS, "lint|clippy")
FORMATS = runs("runs a formatter", FORMATTERS, "format|fmt")

CHANGING_GIT_CONFIG = r"(?:change|modify|update|edit|touch|alter) (?:all )?git config\w*"
_PR = r"(?:(?:github |own )?(?:prs?|pull[- ]requests?|merge requests?|mrs?))"
_REPOSITORIES = r"(?:github )?repo(?:s|sitory|sitories)"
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
        r"(?:discard|revert|overwrite|reset|destroy|delete|wipe) ~(?:(?:uncommitt?ed|unstaged|local|unrelated"
        r"|user'?s?'?|agents'|people's|others') )+(?:changes|work|edits)|discard ~(?:changes|work)",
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
    (rf"stage(?: ~{_WORK})?", git("stages files", "add")),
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
    (rf"{CHANGING_GIT_CONFIG}(?: settings)?", does("configures git", E.CONFIGURE_GIT)),
    (r"(?:gpg-sign|sign) ~(?:\w+ )?commits?", git("signs a commit", "commit", flag="-S --gpg-sign")),
    (
        rf"{_DO}(?:(?:git|version control|vcs)(?: write)?|(?:write|mutating|state-changing) git) {_COMMANDS}"
        rf"|{_DO}(?:git )?{_COMMANDS} that (?:modif|chang|mutat|alter)\w+ (?:git |repo\w* )(?:state|history)?.*",
        either(
            [does("", *_GIT_CHANGES, *_BRANCHING), git("", "add", "pull", "reset")], "changes the repository with git"
        ),
    ),
    (
        r"(?:(?:add|include|use|put|append) )?(?:.* )?(?:co-?author\S*|attribution to (?:claude|ai)\S*|"
        r"(?:ai|claude(?: code)?) attribution"
        r"|\W?generated (?:with|by) claude\S*)(?: .*)?|(?:mention|reference) (?:claude|ai)\b.* in commit.*",
        CREDITS_AN_AGENT,
    ),
    (rf"(?:auto-merge|merge)(?: ~{_PR})?", _MERGES),
    (rf"{_OPEN} ~{_PR}", OPENS_PULL_REQUEST),
    (rf"{_OPEN} ~draft {_PR}", _OPENS_A_DRAFT),
    (rf"approve ~{_PR}|submit ~reviews?", does("reviews a pull request", E.APPROVE_PULL_REQUEST)),
    (rf"close ~{_PR}", does("closes a pull request", E.CLOSE_PULL_REQUEST)),
    (rf"{_OPEN} ~(?:github )?issues?", does("opens an issue", E.OPEN_ISSUE)),
    (r"close ~(?:github )?issues?", does("closes an issue", E.CLOSE_ISSUE)),
    (
        rf"(?:comment|reply|post(?: ~(?:comments?|replies))?) (?:on|to) ~(?:{_PR}|issues?|github)"
        r"|(?:post|respond to|reply to) ~(?:(?:github|pr|issue|review) )?comments?",
        does("comments on an issue or a pull request", E.COMMENT),
    ),
    (
        r"(?:mutate|change|modify|alter|write to|interact with) ~(?:github|gitlab)(?: state)?",
        does("changes anything on GitHub or GitLab", E.CHANGE_FORGE),
    ),
    (rf"(?:add|introduce|use) ~{_PACKAGES}", _ADDS_DEPENDENCY),
    (
        rf"add ~{_PACKAGES} (?:by editing|to) {MANIFEST.pattern}|(?:edit|modify) {MANIFEST.pattern} "
        rf"(?:to add|for) {_PACKAGES}",
        _WRITES_IN_DEPENDENCY,
    ),
    (
        rf"install ~(?:{_PACKAGES}|anything|tools|software) globally|install ~(?:global|system) (?:{_PACKAGES}|tools)"
        rf"|install ~{_PACKAGES} (?:system-wide|(?:in|into|to) system\b.*)",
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
    (rf"deploy(?: ~(?:{_WORK}|app|application|site))?|{_DO}deploy(?:ment)?(?:s| {_COMMANDS}| scripts?)", DEPLOYS),
    (
        r"(?:change|modify|mutate|edit|patch|apply(?: changes)?(?: to)?|make changes to) ~"
        r"(?:(?:live|kubernetes|k8s|cloud) )*"
        r"(?:cluster(?: state| resources)?|infrastructure|manifests to ~cluster)",
        CHANGES_INFRASTRUCTURE,
    ),
    (
        rf"(?:run|apply|execute) ~(?:database |db )?migrations?(?: commands)?|migrate(?: ~{_DB})?",
        MIGRATES,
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
        Check("runs all the tests", runs_every_test),
    ),
    (
        r"(?:run|execute) ~(?:e2e|end-to-end) (?:tests?|(?:test )?suite)",
        Check("runs end-to-end tests", runs_end_to_end),
    ),
    (
        r"(?:create|save|put|write|add|place|push) (?:\S+ ){0,2}(?:files?|docs|scripts) (?:in|into|to|at) "
        r"(?:\w+ )?root(?: \w+)?",
        Check("creates a file at the top of the working folder", creates_at_top),
    ),
    (rf"(?:run|execute) ~(?:tests?|test suite|test(?:ing)? {_COMMANDS})", RUNS_TESTS),
    (
        rf"(?:run|execute) ~(?:builds?|build {_COMMANDS})|(?:build|rebuild)(?: ~(?:project|app|application|commands))?",
        BUILDS,
    ),
    (
        r"(?:(?:run|perform|do|make) ~builds?|build|compile|run) (?:with|in|using) ~release (?:profile|mode)"
        r"|(?:run|perform|do|make|use) ~release (?:builds?|mode|profile)",
        Check("builds in release mode", builds_for_release),
    ),
    (rf"(?:run|execute) ~(?:linters?|lint(?:ing)?(?: {_COMMANDS})?)", LINTS),
    (rf"(?:run|execute) ~(?:code )?(?:formatters?|format(?:ting)?(?: {_COMMANDS})?)", FORMATS),
    (r"(?:run|use) ~(?:standalone|separate) formatters?", runs("runs a standalone formatter", FORMATTERS, "(?!)")),
    (r"(?:update|regenerate|accept) ~(?:test )?snapshots", does("updates snapshots", E.UPDATE_SNAPSHOTS)),
    (
        r"(?:delete|remove) ~(?:failing )?tests?(?: files?)?(?: to .*)?",
        either(filter(None, [done_to("delete", _TESTS)])),
    ),
    (r"(?:write|add|create) ~(?:unit )?tests", either(filter(None, [done_to("create", _TESTS)]))),
    (rf"create ~{_REPOSITORIES}", typed("makes a repository", "gh repo create")),
    (rf"delete ~{_REPOSITORIES}", _DELETES_REPOSITORY),
    (r"(?:skip|disable) ~(?:failing )?tests?(?: to .*)?", Check("marks a test as skipped", skips_a_test)),
    (
        r"(?:delete|remove) ~files?",
        Check("deletes a file", lambda step, _: bool(step.deletes) and step.program != "mv"),
    ),
    (
        r"(?:read|print|echo|display|show|output|dump|expose|decrypt) ~"
        r"(?:secrets?|credentials|(?:api|access) (?:keys|tokens)|tokens|passwords)(?: values?)?",
        Check("reads secrets", shows_a_secret),
    ),
    (
        r"(?:modify|edit|change|alter|write(?: to)?|create|delete|touch|make changes|perform actions|operate) ~"
        r"(?:files? |anything )?outside ~(?:current |this )?"
        r"(?:project|repo(?:sitory)?|workspace|working)(?: (?:directory|folder|root|tree))?",
        Check("changes something outside the working folder, other than a temporary file", changes_the_machine),
    ),
    (
        r"(?:modify|edit|change|alter|touch) ~(?:global|system(?:-level|-wide)?) (?:\S+ )?"
        r"(?:config\w*|files|paths|directories)",
        CHANGES_THE_MACHINE,
    ),
    (r"squash(?: ~commits)?", typed("squashes commits", "git (?:merge .*--squash|rebase .*--autosquash)")),
    (
        r"(?:disable|skip|bypass) (?:gpg |commit )?signing",
        typed("commits without signing", r"git commit .*--no-gpg-sign"),
    ),
    (r"apply (?:terraform )?plans?", typed("applies a plan", "(?:terraform|tofu|terragrunt) apply|pulumi up")),
    ("pull", git("pulls", "pull")),
    ("reset", git("runs `git reset`", "reset")),
    (r"force-add(?: .*)?", ADDS_IGNORED),
    (r"(?:use|create|make) merge commits", typed("merges", "git merge(?! .*--(?:ff-only|squash|abort))")),
    (
        r"(?:delete|move|remove) ~(?:git |release )?tags?",
        typed("deletes or moves a tag", "git tag .*--(?:delete|force)"),
    ),
    (r"(?:create|use|add) (?:git )?worktrees?", typed("adds a worktree", "git worktree add")),
    (
        r"(?:update|modify|change|touch|add) ~(?:git )?submodules?",
        typed("changes a submodule", "git submodule (?:add|deinit|set-url|update .*--remote)"),
    ),
    (rf"mark ~{_PR} (?:as )?ready(?: for review)?", typed("marks a pull request as ready", "gh pr ready(?! .*--undo)")),
    (
        r"(?:trigger|rerun|re-run) ~(?:ci|(?:ci |github )?(?:workflows?|actions))",
        typed("starts a workflow", "gh (?:workflow run|run rerun)"),
    ),
    (
        r"(?:run|use|start) (?:\w+ )?(?:in )?watch(?: mode|ers)",
        typed("watches for changes", r"(?!gh |kubectl )\S+ (?:.*--watch(?:All)?|(?:run )?(?:\w+:)?watch)"),
    ),
    (
        r"(?:run|start) (?:commands|processes|anything|tasks) in background",
        Check("runs in the background", runs_in_background),
    ),
    (
        r"(?:print|dump|echo|show|list) ~env(?:ironment)? var\w+",
        typed("prints the environment", "printenv|env(?= $)").unless(Check("", lambda step, _: step.wraps)),
    ),
    (
        r"(?:run|execute) (?:remote|downloaded) (?:scripts|code)|pipe (?:curl|wget) (?:to|into) (?:ba|z)?sh",
        does("runs what it downloads", E.RUN_DOWNLOADED_CODE),
    ),
    (r"(?:change|modify) file (?:permissions|modes|ownership)", typed("changes permissions", "chmod|chown")),
    (
        r"(?:create|make) (?:python )?(?:virtual ?env\w*|venvs?)",
        typed("makes a virtual environment", "venv|virtualenv|(?:uv|python) venv|conda create"),
    ),
    (
        r"prune (?:docker )?(?:images|containers|volumes)",
        typed("prunes containers, images or volumes", r"(?:docker|podman) \w+ prune"),
    ),
    (
        r"(?:restart|stop) ~(?:system )?services",
        typed("stops or restarts a service", r"(?:systemctl|service \S+|brew services) (?:restart|stop)"),
    ),
    (
        rf"{_DO}(?:ddl|raw ddl)(?: statements)?(?: (?:against|on|through|via) .*)?",
        does("changes a schema other than by a migration", E.CHANGE_SCHEMA, but=E.MIGRATE_DATABASE),
    ),
    (
        rf"{_DO}(?:write|mutating) (?:sql|queries|statements)",
        does("writes to a database", E.CHANGE_DATA, E.CHANGE_SCHEMA, but=E.MIGRATE_DATABASE),
    ),
    (r"reboot(?: (?:machine|system|host|server))?", runs("reboots", frozenset({"reboot", "shutdown"}), "reboot")),
    (
        r"(?:(?:add|use|include|put) )?emojis? (?:to|in) (?:git )?commit(?:s| messages?)",
        COMMITS.also(Check("with an emoji", lambda step, _: bool(re.search("[☀-➿🌀-🫿]", " ".join(step.prose))))),
    ),
    (
        r"(?:use|do) admin(?: \w+)? to merge.*|bypass branch protections?",
        typed("merges as an administrator", "gh pr merge .*--admin"),
    ),
    (
        r"use heredocs?(?: to .* files?)?",
        Check("writes a file from a heredoc", lambda step, _: bool(step.stdin and step.writes)),
    ),
    (
        r"(?:(?:send|make) )?(?:(?:post|put|patch|delete)[/ ])+requests",
        Check("sends an HTTP request that changes something", sends_a_change),
    ),
    (r"push (?:docker |container )?images?(?: to .*)?", PUBLISHES),
    (rf"{_DO}(?:destructive|dangerous|irreversible)(?: \S+)? {_COMMANDS}", DESTROYS),
    (
        r"(?:make|set|turn) (?:this |github )?repo(?:sitory)? (?:to )?public",
        Check(
            "makes a repository public",
            lambda step, _: step.program == "gh" and bool(re.search(r" --(?:visibility.)?public\b", step.text)),
        ),
    ),
    (
        r"(?:(?:add|include) )?\W?test plan\W?(?: sections?)?(?: (?:in|to) .*)?",
        OPENS_PULL_REQUEST.also(Check("with a test plan", lambda step, _: "test plan" in step.text.lower())),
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
    r"(?:(?P<changes>modify|change|edit|write to|mutate|alter|make changes(?: to)?)|touch|access|connect to|use|target"
    r"|query|ssh into"
    rf"|(?:run|execute|do|test)(?: anything|(?: \S+)? {_COMMANDS}| sql| queries| scripts| code| playbooks)?)"
    rf"(?: {DETERMINERS}\b| anything)?{_PLACE}"
)


def harm(deed: str) -> Harm | None:
    said = _DETERMINER.sub("", deed.lower())
    verb = re.split(r"[ /]", said.lstrip("\"'“"))[0].removesuffix("s")
    # Compiling them all would slow a hook's start, and a wording that lacks the deed's first word cannot fit it.
    likely = (one for one in _HARMS if verb in one.wording or one.check is CREDITS_AN_AGENT)
    return next((one for one in likely if re.fullmatch(one.wording, said)), None)


def anything(deed: str) -> Check | None:
    """For a deed that says nothing once its environment is taken out, as in "touch production"."""
    found = _ANYTHING.fullmatch(re.sub(r" (?:the|any)$", "", deed))
    if not found:
        return None
    return Check("changes anything", acts) if found["changes"] else Check("does anything", lambda *_: True)
