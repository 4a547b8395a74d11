"""How a store behaves. Settings belong to the host that opens it, and are not kept in the file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from heedful.core.calls import Declaration
from heedful.core.frames import FrameSettings
from heedful.core.namespaces import Namespace
from heedful.core.notes import OnUnlabelled
from heedful.core.rules import Guesses


class Unmatched(StrEnum):
    """The verdict on a call that changes something, where no grant covers it and nothing objects."""

    VERIFY_FIRST = "verify_first"
    ALLOW = "allow"


@dataclass(frozen=True, slots=True, repr=False)
class Webhook:
    url: str
    secret: str
    page: str
    """The review page's address, for links."""


@dataclass(frozen=True, slots=True)
class ActingSettings:
    unmatched: Unmatched = Unmatched.VERIFY_FIRST
    reads_need_grants: bool = False
    observe: bool = False
    guesses: Guesses = Guesses.ENFORCE
    trail_days: int | None = None
    webhook: Webhook | None = None
    tools: Mapping[str, Declaration] = field(default_factory=dict)
    programs: Mapping[str, Any] = field(default_factory=dict)
    """The rows that the user adds to the table of programs."""


@dataclass(frozen=True, slots=True)
class RulesFile:
    path: Path
    namespace: Namespace
    """The one whose rules it speaks of."""


@dataclass(frozen=True, slots=True)
class Settings:
    rules_file: RulesFile | None = None
    on_unlabelled: OnUnlabelled = OnUnlabelled.REPAIR
    acting: ActingSettings = field(default_factory=ActingSettings)
    frames: FrameSettings = field(default_factory=FrameSettings)


def default_store() -> str:
    """HEEDFUL_STORE, else a file in the user's data folder."""
    if named := os.environ.get("HEEDFUL_STORE"):
        return named
    from platformdirs import user_data_path

    return str(user_data_path("heedful", appauthor=False) / "memory.db")
