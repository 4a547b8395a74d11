"""How a store behaves. Settings belong to the host that opens it, and are not kept in the file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from heedful.model.checks import check_names
from heedful.model.configuration import ActingSettings
from heedful.model.errors import InputError
from heedful.model.findings import SENSITIVE_KINDS
from heedful.model.frames import FrameSettings


class OnUnlabelled(StrEnum):
    """What becomes of a sensitive note that lacks authority labels."""

    REPAIR = "repair"
    QUARANTINE = "quarantine"
    REJECT = "reject"


@dataclass(frozen=True, slots=True)
class Settings:
    on_unlabelled: OnUnlabelled = OnUnlabelled.REPAIR
    own_kinds: Callable[[], Iterable[str]] = tuple
    """Gives the kinds that have been added to the store, which another process may do at any time."""
    acting: ActingSettings = field(default_factory=ActingSettings)
    frames: FrameSettings = field(default_factory=FrameSettings)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The sensitive kinds that this store knows."""
        return (*SENSITIVE_KINDS, *self.own_kinds())

    def check_clearance(self, clearance: object) -> frozenset[str]:
        kinds = check_names(clearance, "clearance")
        if unknown := [kind for kind in kinds if kind not in SENSITIVE_KINDS and kind not in self.kinds]:
            raise InputError(f"{unknown[0][:40]!r} is no sensitive kind. Use any of: {', '.join(self.kinds)}.")
        return frozenset(kinds)
