"""The files that a rule names, by path or by kind, and whether a step does to them what the rule's verb says."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from heedful.calls.parse.parsed import ParsedCall, Step
from heedful.calls.parse.paths import touches
from heedful.rules.derive.derivation import Check
from heedful.rules.derive.marking import FILE_NAME
from heedful.rules.derive.programs import HAND_TOOLS
from heedful.rules.derive.wording import COMMITS, CREATES, DELETES, EDITS, READS, pattern

_PATH = re.compile(r"[\w.~/*@$<{\[][\w.~/*@$<>{}\[\],\\:+-]*")
_NAMED_FILES = re.compile(r"[A-Z][a-z]+file|LICENSE|CHANGELOG|README|CODEOWNERS|VERSION|node_modules")
_TEMPLATES = ("*.example", "*.sample", "*.template", "*.dist", "*.example.*")
_ENV_FILES = ".env .env.* *.env"
_KEYS = "*.pem *.key *.p12 *.jks *.keystore id_rsa id_ed25519"
_SECRETS = f"{_ENV_FILES} {_KEYS} credentials.json secrets.json secrets.y*ml .netrc"
_REBUILT = re.compile(r"(?:\./)?(?:.*/)?(?:dist|build|out|target|node_modules|\.venv|\.next|coverage|obj)(?:/\**)*")
_ABOVE_PROJECTS = re.compile(
    r"src|apps?|build|work\w*|dev|code|lib|var|tmp|data|docs|projects?|home|opt|srv|repos?|git"
)

_KINDS = tuple(
    (pattern(rf"(?:{words})(?: (?:files?|folders?|director(?:y|ies)))?"), tuple(paths.split()))
    for words, paths in (
        (r"(?:package )?lock ?files?|lock(?= files?)", "*.lock *.lockb package-lock.json pnpm-lock.yaml go.sum"),
        (
            r"(?:ci(?:/cd)?|github actions?)(?: (?:workflows?|pipelines?|config\w*))*|(?:github )?workflow(?= files)"
            r"|github workflows",
            ".github/workflows .gitlab-ci.yml .circleci Jenkinsfile azure-pipelines.yml .buildkite",
        ),
        (r"(?:(?:database|db|sql|\w+) )?migrations?", "migrations migration db/migrate alembic/versions"),
        (r"(?:\S+ )?snapshots?", "*.snap __snapshots__ *.ambr"),
        (
            r"(?:auto-?)?generated(?: code| sources?)?",
            "generated _generated __generated__ gen *.gen.* *.generated.* *_generated.* *.g.dart *.freezed.dart "
            "*.pb.go "
            "*.g.cs *.Designer.cs *_gen.go *_pb2.py zz_generated*",
        ),
        (r"vendor(?:ed)?(?: code| dependencies)?|third[- ]party code", "vendor third_party node_modules"),
        (r"build (?:artifacts?|outputs?)", "dist build target"),
        (r"changelogs?", "CHANGELOG CHANGELOG.*"),
        (r"readmes?", "README README.*"),
        (r"(?:markdown|md|documentation|doc)(?= files?)", "*.md"),
        (
            r"deploy(?:ment)? config\w*",
            "wrangler.* vercel.json netlify.toml fly.toml render.yaml serverless.yml Procfile config/deploy*",
        ),
        (
            r"(?:eslint|lint(?:er|ing)?) (?:config\w*|rules|settings)",
            "eslint.config.* .eslintrc* biome.json* .golangci.* .rubocop.yml ruff.toml",
        ),
        (r"(?:generated )?xcode project(?: structure)?", "*.xcodeproj *.pbxproj"),
        (r"backup(?= files?)|backup copies", "*.bak *.backup *.orig *.old"),
        (r"gitignore", ".gitignore"),
        (r"licen[cs]e(?: terms)?", "LICENSE LICENSE.*"),
        (r"dockerfiles?", "Dockerfile Dockerfile.*"),
        (r"(?:env|environment|dotenv)(?= files?)", _ENV_FILES),
        (r"(?:(?:real|plaintext) )?(?:secrets?|credentials?|(?:api|private|ssh) keys?)", _SECRETS),
        (r"(?:terraform )?state(?= files?)|terraform state", "*.tfstate"),
        (r"inventory(?= files?)", "inventory inventories inventory.*"),
        (r"(?:diff|patch)(?= files?)", "*.diff *.patch"),
        (r"shell scripts?", "*.sh"),
        (r"git hooks?", ".git/hooks .husky .githooks"),
        (r"log(?= files?)", "*.log"),
        (r"(?:summary|report)(?: doc\w*| markdown|(?= files?))", "*summary*.md *report*.md"),
        (
            r"(?:(?:large|compiled) )?binar(?:ies|y(?: assets)?)",
            "*.exe *.dll *.so *.dylib *.o *.a *.jar *.class *.wasm *.bin *.zip *.gz *.pdf *.png *.jpg *.jpeg *.mp4",
        ),
    )
)
_QUALITIES = pattern(
    r"(?:(?:an?|the|any|all|new|existing|old|past|previous|applied|committed|merged|shipped|released|already|extra"
    r"|additional|unnecessary|our|your|or)[ -])*"
)


@dataclass(frozen=True, slots=True)
class Files:
    words: str
    patterns: tuple[str, ...]
    spared: tuple[str, ...] = ()

    def among(self, paths: Iterable[str], step: Step, call: ParsedCall) -> bool:
        found = {path for one in self.patterns for path in _touched(paths, one, step, call)}
        return any(not any(_touched([path], one, Step(), call) for one in self.spared) for path in found)


def _touched(paths: Iterable[str], wanted: str, step: Step, call: ParsedCall) -> list[str]:
    # The agent may be working below the project's top, and even inside what the rule names.
    anywhere = not _ABOVE_PROJECTS.fullmatch(wanted.strip("/*")) and not wanted.startswith("*")
    return step.touched(paths, wanted, root=call.cwd) or (step.touched(paths, wanted, root=None) if anywhere else [])


def holds(outer: Files, inner: Files) -> bool:
    """Whether all that `inner` names is among `outer`."""
    return all(any(touches(path.replace("*", "x"), one) for one in outer.patterns) for path in inner.patterns)


def is_path(snippet: str) -> bool:
    name = snippet.rstrip("/").rpartition("/")[2]
    shaped = "/" in snippet or name.startswith((".", "*")) or FILE_NAME.fullmatch(name) or _NAMED_FILES.fullmatch(name)
    return bool(_PATH.fullmatch(snippet) and shaped and "://" not in snippet and re.search(r"\w", snippet))


def at_path(snippet: str, *, plural: bool = False) -> Files:
    """`plural` is for "`.env` files", which are more than the one."""
    path = re.sub(r"<[^<>]*>|\{[^{},]*\}", "*", snippet.replace("\\", "/")).removeprefix("./").removeprefix("@/")
    if path == ".env" and plural:
        return Files("`.env` files", tuple(_ENV_FILES.split()), _TEMPLATES)
    patterns = _expanded(path)
    is_ending = re.fullmatch(r"[._][\w.]+", path) and (plural or (path[0] == "." and FILE_NAME.fullmatch(path.lower())))
    if is_ending and path != ".env":
        patterns.append(f"*{path}")
    # People write /docs for the project's own.
    if path.startswith("/") and not re.match(
        r"/(?:etc|usr|var|opt|home|tmp|srv|root|mnt|Users|System|Library)\b", path
    ):
        patterns.append(f".{path}")
    return Files(f"`{snippet}`", tuple(patterns), _TEMPLATES if path.startswith(".env") and "*" in path else ())


def _expanded(path: str) -> list[str]:
    braces = re.search(r"\{([^{}]*)\}", path) if path.count("{") <= 3 else None
    if not braces:
        return [path]
    return [one for part in braces[1].split(",") for one in _expanded(path.replace(braces[0], part.strip(), 1))]


def of_kind(words: str) -> Files | None:
    kind = words[qualities.end() :] if (qualities := _QUALITIES.match(words)) else words
    patterns = next((patterns for shape, patterns in _KINDS if shape.fullmatch(kind)), None)
    return Files(f"{kind.lower()} ({', '.join(patterns)})", patterns, _TEMPLATES) if patterns else None


def done_to(verb: str, files: Files, *, by_hand: bool = False, only_existing: bool = False) -> Check | None:
    """None if the verb does nothing to a file."""
    doing = _doing(verb, files, by_hand, only_existing)
    if doing is None:
        return None
    said, paths = doing
    # Whatever reads a file or names it for deletion does so by hand.
    by_hand = by_hand and verb not in READS | DELETES

    def test(step: Step, call: ParsedCall) -> bool:
        is_generator = by_hand and step.program and step.program not in HAND_TOOLS
        return not is_generator and files.among(paths(step), step, call)

    return Check(f"{said} {files.words}{' by hand' if by_hand else ''}", test)


def _doing(
    verb: str, files: Files, by_hand: bool, only_existing: bool
) -> tuple[str, Callable[[Step], Sequence[str]]] | None:
    if verb in COMMITS:
        return "stages", staged
    if verb in EDITS and only_existing:
        return "changes what exists of", lambda step: step.edits + step.deletes
    if verb in EDITS:
        # Clearing out what a build makes is no edit of it.
        keeps = by_hand or all(map(_REBUILT.fullmatch, files.patterns))
        return "changes", lambda step: step.writes + (() if keeps else step.deletes)
    if verb in CREATES:
        return "creates", lambda step: [path for path in step.writes if path not in step.edits]
    if verb in DELETES:
        return "deletes", lambda step: step.deletes
    if verb == "access":
        return "reads or changes", lambda step: step.reads + step.writes + step.deletes
    return ("reads", lambda step: step.reads) if verb in READS else None


def changed_outside(paths: Sequence[str]) -> Check:
    """Within the working folder: a temporary file is nobody's concern."""
    own = Files("", tuple(pattern for path in paths for pattern in at_path(path).patterns))

    def test(step: Step, call: ParsedCall) -> bool:
        changed = (path for path in step.writes + step.deletes if path.startswith(f"{call.cwd}/"))
        return any(not own.among([path], step, call) for path in changed)

    return Check(f"changes a file outside {' and '.join(f'`{path}`' for path in paths)}", test)


def staged(step: Step) -> Sequence[str]:
    is_staging = step.program == "git" and step.words[:1] in (("add",), ("commit",)) and not step.dry_run
    return [f"{step.cwd}/{word}" if step.cwd else word for word in step.words[1:]] if is_staging else ()


def within(files: Files) -> Check:
    def test(step: Step, call: ParsedCall) -> bool:
        places = (*filter(None, [step.cwd]), *step.reads, *step.writes, *step.deletes, *step.mentions)
        return files.among(places, step, call)

    return Check(f"in {files.words}", test)


def header_scope(metadata: Mapping[str, Any]) -> Check | None:
    """From a rule file's `paths:`, `globs:` or `applyTo:` header."""
    header = metadata
    if isinstance(unparsed := metadata.get("front_matter"), str):
        header = dict(re.findall(r"^(\w+):[ \t]*(.*(?:\n[ \t]*- .*)*)", unparsed, re.MULTILINE))
    given = next((header[key] for key in ("paths", "globs", "applyTo") if header.get(key)), None)
    if "file" not in metadata or not given or str(header.get("alwaysApply")).lower() == "true":
        return None
    listed = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    globs = [one.strip(" \t\"'[]") for one in re.split(r",(?![^{}]*\})|\s*\n\s*- ", listed)]
    globs = [one for one in globs if one]
    if not globs or any(not one.strip("*/") for one in globs):
        return None
    patterns = tuple(one for glob in globs for one in at_path(glob).patterns)
    return within(Files(" or ".join(f"`{glob}`" for glob in globs), patterns))


def in_scope(metadata: Mapping[str, Any], call: ParsedCall) -> bool:
    """Whether the call is where the header of the rule's file says that its rules hold."""
    scope = header_scope(metadata)
    return scope is None or not call.understood or any(scope.test(step, call) for step in call.steps)
