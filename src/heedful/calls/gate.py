"""All that stands between a model's tool call and the tool, so that an adapter holds no policy."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypedDict, Unpack

from heedful.backends.tables import trail
from heedful.calls import approvals, authorize, questions
from heedful.calls.authorize import Asking, Mode
from heedful.calls.kept import KeptConversation
from heedful.calls.parse.arguments import as_json, checked, rewrite_text
from heedful.calls.parse.declarations import declaration_of
from heedful.calls.parse.operation import Call, checked_operation
from heedful.core import forking
from heedful.core.actions import Code, Reason
from heedful.core.calls import (
    ActionType,
    ApprovalRequiredError,
    BlockedError,
    Decision,
    Declaration,
    NotAllowedError,
    Operation,
    Verdict,
)
from heedful.core.checks import MAX_NOTE, check_flag, check_name, check_names, check_text
from heedful.core.errors import InputError, NotFoundError
from heedful.core.handles import Span, unmask
from heedful.core.scope import Scope
from heedful.rules import follow
from heedful.rules.variables import check_situation
from heedful.secrets import vault
from heedful.secrets.streams import StreamMask

_STRICTNESS = (Verdict.ALLOW, Verdict.VERIFY_FIRST, Verdict.BLOCK)
_BLOCKED = "Blocked, and not run."
_NOT_RUN = "Not run:"
_REFUSAL = re.compile(rf"{re.escape(_BLOCKED)}|{_NOT_RUN} (this call needs|its arguments|a person declined) ")


class About(TypedDict, total=False):
    """What a host knows of a call. All but `beside` are as in `Store.authorize`."""

    description: str | None
    read_only_hint: bool | None
    satisfied: Iterable[str] | None
    history: Sequence[Mapping[str, Any]] | None
    beside: Sequence[Mapping[str, Any]]
    """The calls that were made just before this one and have not come back, such as the others of a parallel batch."""
    user_said: str | None
    facts: Mapping[str, Any] | None
    cwd: str | os.PathLike[str] | None


def unreadable(error: Exception) -> str:
    """What to tell the model when `admit` refuses to read its call."""
    return f"{_NOT_RUN} its arguments could not be checked. {error}"


def blocked(grounds: str) -> str:
    return f"{_BLOCKED} {grounds} Do not try another way around it: do as the rule says, or tell the user."


def declined(message: str | None = None) -> str:
    return f"{_NOT_RUN} a person declined this call. {message or 'Do not try it again.'}"


def is_refusal(text: object) -> bool:
    """Whether this, found where a tool's result should be, is what the model was told of a call that did not run."""
    return isinstance(text, str) and bool(_REFUSAL.match(text))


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
    def grounds(self) -> str:
        """The reasons, for the person who is asked to approve."""
        return " ".join(reason.message for reason in self.decision.reasons)

    @property
    def message(self) -> str:
        """What to tell the model about a call that does not proceed."""
        if self.decision.verdict is Verdict.BLOCK:
            return blocked(self.grounds)
        request = f" (request {self.decision.request_id})" if self.decision.request_id else ""
        return f"{_NOT_RUN} this call needs a person's approval{request}. {self.grounds}"

    def error(self) -> NotAllowedError:
        return (BlockedError if self.decision.verdict is Verdict.BLOCK else ApprovalRequiredError)(self.decision)

    def unmask(self, value: Any) -> Any:
        """Any value, with the handles that this call released replaced by their secrets."""
        values = {span.handle: span.value for span in self._released}
        return rewrite_text(value, partial(unmask, values=values)) if values else value

    def mask(self, result: Any) -> Any:
        """The tool's result, of any type, with stored secrets replaced by their handles."""
        return self._gate.mask(result, self._released)

    def stream_mask(self) -> StreamMask:
        """For a result that comes in pieces, across which a secret may be split."""
        return self._gate.stream_mask(self._released)

    def mask_error(self, error: BaseException) -> BaseException:
        """The error to raise in place of the tool's. Raise it outside the `except` block, or that keeps the old one."""
        return self._gate.mask_error(error, self._released)


@dataclass(frozen=True, slots=True)
@forking.postponed_by_methods()
class ToolGate:
    """One agent's way to its tools. It keeps no state, so threads can share it."""

    _scope: Scope = field(repr=False)
    agent: str | None
    observe: bool
    declaration: Declaration | None = None
    """In place of the store's declarations."""
    objections: Sequence[str] = ()
    """The host's own reasons for a person to be asked first."""
    writes_code: bool = False
    """Strict terms are not looked for in what is written to a file, or in the model's account of a command."""

    def preview(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        *,
        approved: bool = False,
        shown: Iterable[Reason] | None = None,
        **about: Unpack[About],
    ) -> Passage:
        """What `admit` would say. Nothing is spent, recorded or released."""
        return self._pass(tool, arguments, about, Mode.DRY_RUN, approved, shown)

    def screen(self, tool: str, arguments: Mapping[str, Any] | None, **about: Unpack[About]) -> Passage:
        """For a call that is not yet about to run: if it is stopped, as `admit`, and otherwise as `preview`."""
        passage = self.preview(tool, arguments, **about)
        return passage if passage.proceed else self.admit(tool, arguments, **about)

    def admit(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        *,
        approved: bool = False,
        shown: Iterable[Reason] | None = None,
        **about: Unpack[About],
    ) -> Passage:
        """Decide a call that is about to run. `approved` says that a person accepted exactly these arguments.

        With `shown`, the reasons that the person saw, that yes answers no others.
        """
        return self._pass(tool, arguments, about, Mode.OBSERVE if self.observe else Mode.ENFORCE, approved, shown)

    def show(self, prompt: object, reasons: Iterable[Reason]) -> None:
        """Record what a person is asked, where the answer may come to another process. `prompt` names the question."""
        questions.record(self._scope, prompt, self.agent, reasons)

    def shown(self, prompt: object) -> tuple[Reason, ...]:
        """What `show` last recorded for that question, for `admit`. Nothing, if it was never asked."""
        return questions.shown(self._scope, prompt, self.agent)

    def refuse(self, passage: Passage) -> None:
        """Record that the person who was asked said no to a call that `admit` stopped."""
        if passage.decision.request_id:
            with suppress(NotFoundError):
                approvals.deny(self._scope, passage.decision.request_id)

    def kept(self, conversation: str | None) -> KeptConversation:
        """The history of a conversation that outlasts this process."""
        return KeptConversation(self._scope, conversation)

    def mask(self, result: Any, released: Sequence[Span] = ()) -> Any:
        return rewrite_text(result, partial(self._secrets(released).mask, clearance=self._scope.clearance))

    def stream_mask(self, released: Sequence[Span] = ()) -> StreamMask:
        return StreamMask(partial(self._secrets, released), self._scope.clearance)

    def mask_error(self, error: BaseException, released: Sequence[Span] = ()) -> BaseException:
        return vault.mask_error(error, self._secrets(released), self._scope.clearance)

    def _secrets(self, released: Sequence[Span]) -> vault.SpelledSecrets:
        with self._scope.parts.backend.read() as transaction:
            return vault.SpelledSecrets(self._scope, transaction, released)

    def _history(
        self, tool: str, arguments: Mapping[str, Any] | None, about: About
    ) -> Sequence[Mapping[str, Any]] | None:
        """A call made beside this one may or may not run first. It counts only where that is the stricter reading."""
        history, beside = about.get("history"), about.get("beside")
        if history is None or not beside:
            return history
        with self._scope.parts.backend.read() as transaction:
            rules = follow.held_rules(self._scope, transaction)
        if not any("history" in (one.when or "") for rule in rules for one in rule.triggers):
            return history

        def severity(earlier: Sequence[Mapping[str, Any]]) -> int:
            alone: About = {**about, "history": earlier, "beside": ()}
            return _STRICTNESS.index(self.preview(tool, arguments, **alone).decision.verdict)

        def may_run(other: Mapping[str, Any]) -> bool:
            with suppress(InputError):
                around: About = {"history": history, "user_said": about.get("user_said")}
                return self.preview(other["tool"], other.get("args"), **around).decision.verdict is not Verdict.BLOCK
            return False

        without = severity(history)
        if severity([*history, *beside]) <= without:
            return history
        fuller = [*history, *filter(may_run, beside)]
        return fuller if severity(fuller) > without else history

    def _pass(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        about: About,
        mode: Mode,
        approved: bool,
        shown: Iterable[Reason] | None,
    ) -> Passage:
        approved, shown = check_flag(approved, Code.APPROVED), None if shown is None else tuple(shown)
        if unknown := sorted(about.keys() - About.__optional_keys__):
            raise TypeError(f"There is no keyword {unknown[0]!r}. Use: {', '.join(About.__annotations__)}.")
        scope, names = self._scope, frozenset(check_names(about.get("satisfied"), "satisfied"))
        description, hint = about.get("description"), about.get("read_only_hint")
        situation = check_situation(about.get("history"), about.get("user_said"), about.get("facts"), about.get("cwd"))
        call = check_call(scope, tool, None, description, None, hint, self.declaration)
        try:
            call = replace(call, arguments=checked({} if arguments is None else arguments, as_json), cwd=situation.cwd)
        except InputError as error:
            if not self.observe or not isinstance(arguments, Mapping):
                raise
            return Passage(self._unreadable(tool, error, mode), True, dict(arguments), self)
        situation = replace(situation, history=self._history(tool, arguments, about), writes_code=self.writes_code)
        asking = Asking(call, self.agent, scope.moment(), mode, names, approved, situation, shown, self.objections)
        outcome = authorize.authorize(scope, asking)
        proceed = self.observe or bool(outcome.decision)
        passage = Passage(outcome.decision, proceed, dict(arguments or {}), self, tuple(outcome.released.values()))
        return replace(passage, arguments=passage.unmask(passage.arguments))

    def _unreadable(self, tool: str, error: InputError, mode: Mode) -> Decision:
        """Observing must not break a call that enforcing would refuse to read."""
        reasons = (Reason(Code.ARGUMENTS_UNREADABLE, str(error)),)
        decision = Decision(Verdict.VERIFY_FIRST, Operation(ActionType.EXECUTE), reasons)
        if mode is not Mode.DRY_RUN:
            scope, name, detail = self._scope, self.mask(tool), {"reasons": reasons, "observed": True}
            with scope.parts.backend.append() as transaction:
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
