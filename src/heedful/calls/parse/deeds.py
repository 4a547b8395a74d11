"""What a command does, in the words that people's rules use, where its own words are others."""

import re

_THINGS = {"pr": "a pull request (PR)", "mr": "a merge request (MR)", "issue": "an issue", "repo": "a repository"}
_THINGS |= {"release": "a release"}
_VERBS = {"new": "create", "comment": "comment on"}
_ON_A_FORGE = re.compile(
    rf"(?:gh|glab) (?:(?:-R|--repo)[ =]\S+ )?({'|'.join(_THINGS)}) "
    r"(create|new|merge|close|reopen|delete|edit|comment|review|approve)(?: |$)"
)
# With no package named, these take them all.
_UPDATES_ALL = re.compile(
    r"(?:(?:cargo|npm|pnpm|yarn|bun|poetry|bundle|composer) (?:update|upgrade|up)|uv (?:lock|sync) (?:-U|--upgrade))"
    r"(?: (?:--workspace|--latest|--verbose|--quiet|-[wvq]))*$"
)


def deed_of(step: str) -> str | None:
    if found := _ON_A_FORGE.match(step):
        return f"{_VERBS.get(found[2], found[2])} {_THINGS[found[1]]}"
    return "update all dependencies in the lockfile" if _UPDATES_ALL.match(step) else None
