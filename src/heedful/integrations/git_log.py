"""Reading a repository's commits, with the git program."""

import os
import re
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from heedful.core.errors import InputError

# A hook is run with these set, and they would win over the folder that was asked for.
_LOCATING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_REVERTS = re.compile(r"^This reverts commit ([0-9a-f]{12,64})\b", re.MULTILINE)
_LAST_SECOND = 253_402_300_799


@dataclass(frozen=True, slots=True)
class Commit:
    sha: str
    at: datetime
    message: str = field(repr=False)

    @property
    def reverts(self) -> list[str]:
        return _REVERTS.findall(self.message)


def read_commits(repository: Path, most: int) -> list[Commit]:
    """The last commits of the branch that is checked out, parents before children."""
    options = ("-z", "--date-order", "--reverse", "--no-show-signature", "--no-notes", "--encoding=UTF-8")
    # With --ignore-missing, a repository with no commit yet has an empty log.
    log = _git(repository, "log", *options, "--format=%H %ct %B", f"-n{most}", "--ignore-missing", "HEAD", "--")
    commits = []
    for entry in filter(None, log.split("\0")):
        sha, seconds, message = entry.split(" ", 2)
        at = datetime.fromtimestamp(min(int(seconds or 0), _LAST_SECOND), UTC)
        commits.append(Commit(sha, at, message.replace("\r\n", "\n").strip()))
    return commits


def repository_name(repository: Path) -> str:
    """The name of its folder, which is the same from any subfolder or worktree."""
    folder = (repository / _git(repository, "rev-parse", "--git-common-dir").removesuffix("\n")).resolve()
    return folder.name.removesuffix(".git") or folder.parent.name or "main"


def _git(repository: Path, *arguments: str) -> str:
    if not repository.is_dir():
        raise InputError(f"{repository} is not a folder. Pass the folder of a git repository; clone a URL first.")
    environment = {name: value for name, value in os.environ.items() if name not in _LOCATING}
    try:
        done = subprocess.run(
            ["git", "-C", str(repository), *arguments], env=environment, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError as error:
        raise InputError(f"git cannot be run ({error.strerror}). Install it, or put it on the PATH.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
        raise InputError(f"git cannot read {repository}: {said}. Pass the folder of a repository that you own.")
    return done.stdout.decode(errors="replace")
