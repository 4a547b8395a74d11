"""A user's own memory system, named as `module:function` or `module:Class`."""

import copy
import runpy
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from heedful.core.actions import Action, Reason
from heedful.core.errors import InputError
from heedful.core.labels import label_action
from heedful.evaluation import fields
from heedful.evaluation.questions import Answer, Call, Memory, System, World

_REPLY = ("evidence", "rules", "action", "context", "reasons")


def load(name: str) -> Callable[[World], System]:
    """Import it now, so that a wrong name is refused before any work. An error in its own code is a crash."""
    location, _, attribute = name.rpartition(":")
    is_file = location.endswith(".py")
    if not (Path(location).is_file() if is_file else all(part.isidentifier() for part in location.split("."))):
        raise InputError(f"Cannot find {location!r}. Name a strategy as module:function or path/to/file.py:function.")
    # As `python -m` and `python file.py` do.
    folder = str(Path(location).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        names = runpy.run_path(location) if is_file else vars(import_module(location))
    except (Exception, SystemExit) as error:
        if isinstance(error, ModuleNotFoundError) and f"{location}.".startswith(f"{error.name}."):
            raise InputError(f"There is no module {location}. Run from its folder, or set PYTHONPATH.") from None
        return _raising(error)
    if not callable(own := names.get(attribute)):
        raise InputError(f"{location} has no function or class {attribute!r}. Check the name after the colon.")
    return lambda world: _Own(own, world)


def _raising(error: BaseException) -> Callable[[World], System]:
    def start(world: World) -> System:
        raise error

    return start


class _Own(System):
    def __init__(self, own: Callable[..., Any], world: World) -> None:
        self._world = world
        self._memories = {memory.id: memory for memory in world.memories}
        self._function = own
        self._instance: Any = own(self._records()) if isinstance(own, type) else None

    def recall(self, query: str) -> Answer:
        reply = self._function(query, self._records()) if self._instance is None else self._instance.recall(query)
        if not isinstance(reply, Mapping):
            reply = {"evidence": reply}
        if unknown := [key for key in reply if key not in _REPLY]:
            raise InputError(f"Its reply has the field {str(unknown[0])[:40]!r}. Use: {', '.join(_REPLY)}.")
        evidence, rules = self._ids(reply.get("evidence")), self._ids(reply.get("rules"))
        shown = [self._memories[one] for one in (*rules, *evidence)]
        labelled = label_action(shown[0].labels) if shown else Action.ANSWER
        context = reply.get("context", "\n".join(memory.text for memory in shown))
        if not isinstance(context, str):
            raise InputError(f"Its context must be a string, not {type(context).__name__}.")
        return Answer(
            action=fields.action(reply.get("action", labelled)),
            evidence=evidence,
            rules=rules,
            in_context=frozenset((*rules, *evidence)),
            context=context,
            reasons=tuple(Reason("own", str(reason)) for reason in _several(reply.get("reasons"))),
        )

    def authorize(self, call: Call) -> Answer | None:
        if not hasattr(self._instance, "authorize"):
            return None
        given = {name: getattr(call, name) for name in ("tool", "arguments", "agent", "description", "operation")}
        given |= {**call.situation, "grants": list(self._world.grants), "now": self._world.now}
        return Answer(fields.action(self._instance.authorize(copy.deepcopy(given))))

    def shown_texts(self) -> Mapping[str, str] | None:
        if not hasattr(self._instance, "shown"):
            return None
        return {one: str(self._instance.shown(one)) for one in self._memories}

    def close(self) -> None:
        if hasattr(self._instance, "close"):
            self._instance.close()

    def _records(self) -> list[dict[str, Any]]:
        """Fresh copies, so that what it changes reaches no other question or strategy."""
        return [_record(memory) for memory in self._world.memories]

    def _ids(self, given: object) -> tuple[str, ...]:
        ids = [one.get("id") if isinstance(one, Mapping) else one for one in _several(given)]
        if not all(isinstance(one, str) and one in self._memories for one in ids):
            raise InputError("It returned something that is not the id of a memory that it was given.")
        return tuple(map(str, ids))


def _several(given: object) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _record(memory: Memory) -> dict[str, Any]:
    updated_at = memory.updated_at and memory.updated_at.isoformat()
    own = {"id": memory.id, "text": memory.text, "updated_at": updated_at, "source": memory.source}
    return own | copy.deepcopy(dict(memory.labels))
