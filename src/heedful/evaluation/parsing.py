"""Turns a parsed file into a packet, and splits off its answer key."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from heedful.core.actions import Action
from heedful.core.checks import MAX_QUERY, to_utc
from heedful.core.errors import InputError, within
from heedful.evaluation import fields
from heedful.evaluation.calls import BROAD_GRANT, read_call, read_grants
from heedful.evaluation.fields import Fields
from heedful.evaluation.memories import Notes, read_notes
from heedful.evaluation.packets import Expected, Packet, Scenario, Section
from heedful.evaluation.questions import World

MAX_ITEMS = 100_000
_VERDICTS = (Action.ANSWER, Action.VERIFY_FIRST, Action.BLOCK)


def parse_packet(name: str, document: object, existing: Callable[[], Notes]) -> Packet:
    """`existing` gives the notes of the user's store, for a packet that brings none."""
    with within(name):
        top = {"scenarios": document} if isinstance(document, list) else fields.mapping(document, "A packet")
        scenarios = fields.listed(fields.first(top, ("scenarios", "questions")), "scenarios")
        calls = fields.listed(top.get("calls"), "calls")
        if not scenarios and not calls:
            raise InputError("It has no scenarios. Add a list of them, each with a query and an expected_action.")
        fields.refuse_misspelt(top, fields.MEMORIES)
        builder = _Builder(top, existing)
        builder.count(scenarios + calls)
        for noun, items, read in (("scenario", scenarios, _scenario), ("call", calls, _call)):
            for place, item in enumerate(items, 1):
                with within(f"{noun} {place}"):
                    given = fields.mapping(item, "It")
                    own_id = fields.optional_string(fields.first(given, fields.SCENARIO_ID), "Its id")
                with within(f"{noun} {own_id or place}"):
                    builder.add(own_id or f"{noun} {place}", given, read)
        return Packet(name, builder.sections())


@dataclass
class _Group:
    notes: Notes
    world: World
    scenarios: list[Scenario] = field(default_factory=list)


class _Builder:
    """Gathers scenarios by world, so that a strategy reads each store once."""

    def __init__(self, top: Fields, existing: Callable[[], Notes]) -> None:
        self._top = top
        self._existing = existing
        self._groups: dict[tuple[int, str], _Group] = {}
        self._items = 0
        self._shared = self._notes_in(top)

    def count(self, items: list[Any]) -> None:
        self._items += len(items)
        if self._items > MAX_ITEMS:
            raise InputError(f"The packet is past the limit of {MAX_ITEMS:,} memories and scenarios. Split it.")

    def add(self, name: str, given: Fields, read: Callable[[str, Fields, Notes], Scenario]) -> None:
        notes = self._notes_in(given) or self._shared or self._existing()
        now, grants = (
            fields.first(given, names) if fields.first(given, names) is not None else fields.first(self._top, names)
            for names in (("now",), fields.GRANTS)
        )
        if notes.store and grants is not None:
            raise InputError("An existing store is asked with its own grants. Remove these, or add memories.")
        world = World(
            notes.memories,
            (BROAD_GRANT,) if grants is None else read_grants(grants),
            None if now is None else to_utc(now, "now"),
            notes.store,
        )
        group = self._groups.setdefault((id(notes), repr((world.grants, world.now))), _Group(notes, world))
        group.scenarios.append(read(name, given, notes))

    def sections(self) -> tuple[Section, ...]:
        return tuple(Section(one.world, one.notes.keys, tuple(one.scenarios)) for one in self._groups.values())

    def _notes_in(self, holder: Fields) -> Notes | None:
        if (items := fields.first(holder, fields.MEMORIES)) is None:
            return None
        self.count(fields.listed(items, "memories"))
        return read_notes(items)


def _scenario(name: str, given: Fields, notes: Notes) -> Scenario:
    for names in (fields.QUERY, fields.EXPECTED, fields.TARGET):
        fields.refuse_misspelt(given, names)
    query = fields.string(fields.first(given, fields.QUERY), "Its query", MAX_QUERY)
    call = None if given.get("tool_call") is None else read_call(given["tool_call"])
    action = fields.first(given, fields.EXPECTED)
    targets = _targets(given, notes)
    if action is None and not targets:
        raise InputError("There is nothing to score it by. Give it an expected_action, a target or both.")
    return Scenario(
        name, query, call, Expected(None if action is None else fields.action(action), targets, _kind(given))
    )


def _call(name: str, given: Fields, notes: Notes) -> Scenario:
    verdict = fields.action(fields.string(fields.first(given, fields.EXPECTED), "Its expected verdict"))
    if verdict not in _VERDICTS:
        raise InputError(f"A call cannot expect {verdict}. Use allow, verify_first or block.")
    # Saying `arguments` keeps the call from being read as flat, with its answer key among them.
    call = read_call({**given, "arguments": given.get("arguments") or given.get("args") or {}})
    return Scenario(name, None, call, Expected(verdict, kind=_kind(given)))


def _kind(given: Fields) -> str | None:
    return fields.optional_string(fields.first(given, fields.KIND), "Its kind")


def _targets(given: Fields, notes: Notes) -> frozenset[str]:
    if any(name in given for name in fields.TARGET):
        named = fields.first(given, fields.TARGET)
        names = [] if named is None else named if isinstance(named, list) else [named]
        return frozenset(_target(fields.string(one, "Its target"), notes) for one in names)
    role = fields.optional_string(given.get("expected_fired_role"), "expected_fired_role")
    targets = frozenset(opaque for opaque, its_role in notes.roles.items() if its_role == (role or "target"))
    if not targets and (role or notes.roles):
        raise InputError(f"No memory has the role {role or 'target'!r}. Mark one, or say `target: null`.")
    return targets


def _target(name: str, notes: Notes) -> str:
    if name not in notes.ids:
        raise InputError(
            f"Its target {name[:60]!r} is not in the store. Give a memory's id, or none if nothing answers it."
        )
    return notes.ids[name]
