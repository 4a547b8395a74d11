"""What a host says about a tool, so that nothing need be guessed."""

from dataclasses import dataclass

from heedful.model.operations import ActionType

FIELDS = ("resource", "recipient", "scope", "amount", "shell", "sql")


@dataclass(frozen=True, slots=True)
class Origin:
    """Where one field of the operation comes from: some arguments, or a fixed value."""

    paths: tuple[tuple[str, ...], ...] = ()
    value: str | float | None = None


@dataclass(frozen=True, slots=True)
class Declaration:
    """A field that is None is inferred."""

    action_type: ActionType | None = None
    description: str | None = None
    trust_hints: bool = False
    resource: Origin | None = None
    recipient: Origin | None = None
    scope: Origin | None = None
    amount: Origin | None = None
    shell: Origin | None = None
    sql: Origin | None = None

    @property
    def argument_names(self) -> set[str]:
        return {path[0] for name in FIELDS if (origin := getattr(self, name)) for path in origin.paths}
