"""All that stands between a model's tool call and the tool, so that an adapter holds no policy."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from heedful.authorization.arguments import checked
from heedful.authorization.declarations import declaration_of
from heedful.authorization.objects import as_json, rewrite_text
from heedful.authorization.operations import Call, checked_operation
from heedful.backends import trail
from heedful.model.actions import Reason
from heedful.model.checks import MAX_NOTE, check_flag, check_name, check_names, check_text
from heedful.model.decisions import ApprovalRequiredError, BlockedError, Decision, NotAllowedError, Verdict
from heedful.model.declarations import Declaration
from heedful.model.errors import InputError, NotFoundError
from heedful.model.handles import Span, unmask
from heedful.model.operations import ActionType, Operation
from heedful.services import approving, authorizing, concealing
from heedful.services.authorizing import Asking, Mode
from heedful.services.scope import Scope


def check_call(
    scope: Scope,
    tool: str,
    arguments: Mapping[str, Any] | None,
    description: str | None,
    operation: Mapping[str, Any] | None = None,
    read_only_hint: bool | None = None,
    declaration: Declaration | None = None,
) -> Call:
    check_name(tool, "The tool's name")
    declared = declaration or declaration_of(tool, scope.parts.settings.acting.tools)
    if description is not None:
        check_text(description, "description", MAX_NOTE, allow_empty=True)
    if read_only_hint is not None:
        check_flag(read_only_hint, "read_only_hint")
    return Call(
        tool,
        checked({} if arguments is None else arguments),
        declared.description or description,
        declared,
        read_only_hint if declared.trust_hints else None,
        checked_operation(operation),
    )


@dataclass(frozen=True, slots=True)
class Passage:
    """What the gate made of one call."""

    decision: Decision
    proceed: bool
    """Whether to run the tool: the call is allowed, or the gate only observes."""
    arguments: dict[str, Any] = field(repr=False)
    """What to run it with. They may hold secrets: never log them, or put them in a framework's saved state."""
    _gate: "ToolGate" = field(repr=False)
    _released: tuple[Span, ...] = field(default=(), repr=False)

    @property
    def needs_approval(self) -> bool:
        return not self.proceed and self.decision.verdict is Verdict.VERIFY_FIRST

    @property
    def message(self) -> str:
        """What to tell the model, or the person who is asked, about a call that does not proceed."""
        reasons = " ".join(reason.message for reason in self.decision.reasons)
        if self.decision.verdict is Verdict.BLOCK:
            return f"Blocked, and not run. {reasons} Do not try another way to do the same; tell the user."
        request = f" (request {self.decision.request_id})" if self.decision.request_id else ""
        return f"Not run: this call needs a person's approval{request}. {reasons}"

    def error(self) -> NotAllowedError:
        return (BlockedError if self.decision.verdict is Verdict.BLOCK else ApprovalRequiredError)(self.decision)

    def mask(self, result: Any) -> Any:
        """The tool's result, of any type, with stored secrets replaced by their handles."""
        return self._gate.mask(result, self._released)

    def mask_error(self, error: BaseException) -> BaseException:
        """The error to raise in place of the tool's. Raise it outside the `except` block, or that keeps the old one."""
        return self._gate.mask_error(error, self._released)


@dataclass(frozen=True, slots=True)
class ToolGate:
    """One agent's way to its tools. It keeps no state, so threads can share it."""

    _scope: Scope = field(repr=False)
    agent: str | None
    observe: bool
    declaration: Declaration | None = None
    """In place of the store's declarations."""

    def preview(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        *,
        description: str | None = None,
        read_only_hint: bool | None = None,
        satisfied: Iterable[str] | None = None,
    ) -> Passage:
        """What `admit` would say. Nothing is spent, recorded or released."""
        return self._pass(tool, arguments, description, read_only_hint, satisfied, Mode.DRY_RUN, approved=False)

    def admit(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        *,
        description: str | None = None,
        read_only_hint: bool | None = None,
        satisfied: Iterable[str] | None = None,
        approved: bool = False,
    ) -> Passage:
        """Decide a call that is about to run. `approved` says that a person accepted exactly these arguments."""
        mode = Mode.OBSERVE if self.observe else Mode.ENFORCE
        approved = check_flag(approved, "approved")
        return self._pass(tool, arguments, description, read_only_hint, satisfied, mode, approved=approved)

    def refuse(self, passage: Passage) -> None:
        """Record that the person who was asked said no to a call that `admit` stopped."""
        if passage.decision.request_id:
            with suppress(NotFoundError):
                approving.deny(self._scope, passage.decision.request_id)

    def mask(self, result: Any, released: Sequence[Span] = ()) -> Any:
        return rewrite_text(result, partial(self._secrets(released).mask, clearance=self._scope.clearance))

    def mask_error(self, error: BaseException, released: Sequence[Span] = ()) -> BaseException:
        return concealing.mask_error(error, self._secrets(released), self._scope.clearance)

    def _secrets(self, released: Sequence[Span]) -> concealing.SpelledSecrets:
        with self._scope.parts.backend.read() as transaction:
            return concealing.SpelledSecrets(self._scope, transaction, released)

    def _pass(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        description: str | None,
        hint: bool | None,
        satisfied: Iterable[str] | None,
        mode: Mode,
        *,
        approved: bool,
    ) -> Passage:
        scope, names = self._scope, frozenset(check_names(satisfied, "satisfied"))
        call = check_call(scope, tool, None, description, None, hint, self.declaration)
        try:
            call = replace(call, arguments=checked({} if arguments is None else arguments, as_json))
        except InputError as error:
            if not self.observe or not isinstance(arguments, Mapping):
                raise
            return Passage(self._unreadable(tool, error, mode), True, dict(arguments), self)
        outcome = authorizing.authorize(scope, Asking(call, self.agent, scope.moment(), mode, names, approved))
        final = dict(arguments or {})
        if values := {handle: span.value for handle, span in outcome.released.items()}:
            final = rewrite_text(final, partial(unmask, values=values))
        proceed = self.observe or bool(outcome.decision)
        return Passage(outcome.decision, proceed, final, self, tuple(outcome.released.values()))

    def _unreadable(self, tool: str, error: InputError, mode: Mode) -> Decision:
        """Observing must not break a call that enforcing would refuse to read."""
        reasons = (Reason("arguments_unreadable", str(error)),)
        decision = Decision(Verdict.VERIFY_FIRST, Operation(ActionType.EXECUTE), reasons)
        if mode is not Mode.DRY_RUN:
            scope, name, detail = self._scope, self.mask(tool), {"reasons": reasons, "observed": True}
            with scope.parts.backend.write(durable=False) as transaction:
                trail.record(
                    transaction,
                    scope.own,
                    scope.now(),
                    "authorize",
                    subject=name,
                    actor=self.agent,
                    outcome=decision.verdict,
                    detail=detail,
                )
        return decision
