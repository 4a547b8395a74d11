"""What common programs do with their arguments. One that is not here is `execute`."""

import re
from collections.abc import Sequence

from heedful.core.calls import ActionType


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ALWAYS_READ = _names(
    "ls cat head tail wc pwd echo grep egrep fgrep which whereis type whoami id groups uname uptime df du free ps "
    "pgrep stat basename dirname realpath readlink cut tr nl tac rev column comm cmp diff paste fold seq od hexdump "
    "strings md5sum sha1sum sha256sum sha512sum cksum jq true false cd pushd popd sleep printenv nproc lsof lsblk "
    "lscpu netstat who cal zcat expr locale arch :"
)
_WRITERS = _names("rm rmdir mv cp mkdir touch ln chmod chown chgrp tee truncate unlink shred patch gzip gunzip unzip")
# Programs that only read, unless an argument fits the pattern.
_READ_UNLESS = {
    "find": r"-(delete|exec|execdir|ok|okdir|fprint.*|fls)",
    "fd": r"-[a-zA-Z]*[xX].*|--exec.*",
    "rg": r"--(pre|hostname-bin)\b.*",
    "sort": r"-[a-zA-Z]*o.*|--(o|co).*",
    "tree": r"-[a-zA-Z]*[oR].*",
    "file": r"-[a-zA-Z]*C.*|--co.*",
    "date": r"-[a-zA-Z]*s.*|--s.*|\d{8,}.*",
    "hostname": r"[^-].*|-[a-zA-Z]*[Fb].*|--(fi|b).*",
    "printf": r"-v.*",
    "test": r"-v",
    "base64": r"-o.*|--o.*",
    "env": r".*",
}
_READ_SUBCOMMANDS = {
    "docker": _names("ps images logs inspect version info top stats history port"),
    "podman": _names("ps images logs inspect version info"),
    "kubectl": _names("get describe logs top explain version api-resources"),
    "helm": _names("list status history get version"),
    "systemctl": _names("status is-active is-enabled list-units list-timers show cat"),
    "npm": _names("ls list view outdated"),
    "pip": _names("list show freeze"),
    "pip3": _names("list show freeze"),
    "brew": _names("list info"),
}
_GIT_READS = _names(
    "status log diff show blame grep shortlog describe rev-parse rev-list ls-files ls-tree cat-file merge-base "
    "show-ref for-each-ref name-rev count-objects check-ignore"
)
_GIT_LISTINGS = {
    "branch": r"(-[arv]+|--(all|list|remotes|verbose|show-current|merged|no-merged)| )*",
    "tag": r"(-l|--list|-n\d*| )*",
    "remote": r"(-v|--verbose|get-url \w+)?",
    "stash": r"list|show",
    "worktree": r"list",
    "reflog": r"(show)?",
    "config": r"((--global|--local) )?(-l|--list|(--get|--get-all|get) [\w.]+)",
}
_GIT_WRITES = _names(
    "add commit checkout switch restore reset merge stash branch tag rm mv init clean revert cherry-pick"
)
_CURL_READ = re.compile(r"-[sSLfIikv]+|--(silent|show-error|location|fail|head|include|compressed)|https?://\S+")
_SED_PRINT = re.compile(r"((\d+|\$|/[^/\\]*/)(,(\d+|\$|/[^/\\]*/))?)?[pqd]|s/[^/\\\[]*/[^/\\]*/[gip]*")
_LONG_FLAGS = {
    "rm": {"r": "--recursive", "R": "--recursive", "f": "--force"},
    "git push": {"f": "--force", "d": "--delete", "u": "--set-upstream"},
    "git commit": {"n": "--no-verify", "a": "--all", "m": "--message"},
    "git branch": {"d": "--delete", "D": "--delete --force", "f": "--force"},
    "git clean": {"f": "--force"},
    "git checkout": {"f": "--force"},
    "git add": {"f": "--force", "A": "--all"},
}


def action_of(program: str, arguments: Sequence[str], *, literal: bool) -> ActionType:
    """`literal` says that the shell expands nothing in the arguments, so that no option can hide in them."""
    if program in _ALWAYS_READ or (literal and _only_reads(program, arguments)):
        return ActionType.READ
    if program in _WRITERS or (program == "git" and arguments and arguments[0] in _GIT_WRITES):
        return ActionType.WRITE
    return ActionType.EXECUTE


def _only_reads(program: str, arguments: Sequence[str]) -> bool:
    operands = [argument for argument in arguments if argument == "-" or not argument.startswith("-")]
    if program in _READ_UNLESS:
        return not any(re.fullmatch(_READ_UNLESS[program], argument, re.DOTALL) for argument in arguments)
    if program in _READ_SUBCOMMANDS:
        redirected = any(
            re.match(r"--(kubeconfig|config|log|python|profile|cache)", argument) for argument in arguments
        )
        return bool(arguments) and arguments[0] in _READ_SUBCOMMANDS[program] and not redirected
    match program:
        case "git":
            return _git_reads(without_git_options(arguments, harmless_only=True))
        case "gh":
            return (
                len(arguments) > 1
                and arguments[0] in _names("pr issue run repo release")
                and arguments[1] in _names("list view status diff checks")
            )
        case "curl":
            return all(_CURL_READ.fullmatch(argument) for argument in arguments)
        case "sed":
            options = set(arguments) - set(operands)
            return options <= {"-n", "-E", "-r"} and bool(operands and _SED_PRINT.fullmatch(operands[0]))
        case "uniq":
            return len(operands) < 2
    return False


def _git_reads(arguments: Sequence[str]) -> bool:
    if not arguments or any(re.match(r"--(ou|ext|op|textc)|-[a-zA-Z]*O", argument) for argument in arguments):
        return False
    listing = _GIT_LISTINGS.get(arguments[0])
    return arguments[0] in _GIT_READS or bool(listing and re.fullmatch(listing, " ".join(arguments[1:])))


def without_git_options(arguments: Sequence[str], *, harmless_only: bool = False) -> Sequence[str]:
    """The arguments from the subcommand on. `-c` can name a program to run, so it is not harmless."""
    while arguments and arguments[0].startswith("-"):
        if harmless_only and arguments[0] not in ("-C", "--no-pager", "-P"):
            break
        arguments = arguments[2 if arguments[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1 :]
    return arguments


def spelled_out(program: str, arguments: Sequence[str]) -> str:
    """The command with its terse options in full, which is how people's rules speak of them."""
    if program == "git" and (rest := without_git_options(arguments)):
        program, arguments = f"git {rest[0]}", rest[1:]
    flags = _LONG_FLAGS.get(program, {})
    spelled = [program]
    for argument in arguments:
        if flags and re.fullmatch(r"-[a-zA-Z]+", argument):
            spelled += [flags.get(letter, f"-{letter}") for letter in argument[1:]]
        elif program == "git push" and argument.startswith("+"):
            spelled += ["--force", argument[1:]]
        else:
            spelled.append(argument)
    return " ".join(spelled)
