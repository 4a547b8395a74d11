"""The settings for acting, as `heedful.open` and heedful.toml give them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from heedful.model.declarations import Declaration


class Unmatched(StrEnum):
    """The verdict on a call that changes something, where no grant covers it and nothing objects."""

    VERIFY_FIRST = "verify_first"
    ALLOW = "allow"


@dataclass(frozen=True, slots=True)
class ActingSettings:
    unmatched: Unmatched = Unmatched.VERIFY_FIRST
    reads_need_grants: bool = False
    observe: bool = False
    trail_days: int | None = None
    tools: Mapping[str, Declaration] = field(default_factory=dict)
