"""The facts and the working folder that a host gives for triggers to see: each a value, or a function of the call."""

import copy
import inspect
import logging
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from heedful.core.errors import InputError
from heedful.rules.variables import check_situation

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, repr=False)
class ProposedCall:
    """What a host's `facts` or `cwd` function is given."""

    tool: str
    args: Mapping[str, Any]
    context: Any = None
    """The framework's own context or deps for the run."""


Facts = Mapping[str, Any] | Callable[[ProposedCall], Mapping[str, Any] | None] | None
Cwd = str | os.PathLike[str] | Callable[[ProposedCall], str | os.PathLike[str] | None] | None


@dataclass(frozen=True, slots=True, repr=False)
class Host:
    facts: Facts = None
    cwd: Cwd = None

    def __post_init__(self) -> None:
        if any(map(inspect.iscoroutinefunction, (self.facts, self.cwd))):
            raise InputError("facts and cwd cannot be async. Pass a plain function: async callers run it on a thread.")
        check_situation(None, None, *(None if callable(one) else one for one in (self.facts, self.cwd)))

    def knows(self, tool: str, arguments: Mapping[str, Any], context: Any = None) -> tuple[Any, Any]:
        """The facts and the folder for one call."""
        call = ProposedCall(tool, copy.copy(arguments), context)
        # An unknown folder would hide a relative path from a block grant, so this function's error is raised.
        return self._facts(call), self.cwd(call) if callable(self.cwd) else self.cwd

    def _facts(self, call: ProposedCall) -> Mapping[str, Any] | None:
        if not callable(self.facts):
            return self.facts
        try:
            return self.facts(call)
        except LookupError as error:
            # A model can name an order that does not exist. A trigger that needs the facts then asks.
            _log.info("The facts for a call are unknown: their function raised %s.", type(error).__name__)
            return None
