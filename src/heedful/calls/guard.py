"""All that stands between a model's tool call and the tool, so that an adapter holds no policy."""

import copy
import functools
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from heedful.backends.tables import trail
from heedful.calls import approvals, authorize
from heedful.calls.authorize import Asking, Mode
from heedful.calls.parse.arguments import as_json, checked, rewrite_text
from heedful.calls.parse.declarations import declaration_of
from heedful.calls.parse.operation import Call, checked_operation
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
from heedful.core.rules import Situation
from heedful.core.scope import Scope
from heedful.rules.variables import check_situation
from heedful.secrets import vault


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
        history: Sequence[Mapping[str, Any]] | None = None,
        user_said: str | None = None,
        facts: Mapping[str, Any] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> Passage:
        """What `admit` would say. Nothing is spent, recorded or released."""
        situation = check_situation(history, user_said, facts, cwd)
        return self._pass(
            tool, arguments, description, read_only_hint, satisfied, situation, Mode.DRY_RUN, approved=False
        )

    def admit(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        *,
        description: str | None = None,
        read_only_hint: bool | None = None,
        satisfied: Iterable[str] | None = None,
        approved: bool = False,
        history: Sequence[Mapping[str, Any]] | None = None,
        user_said: str | None = None,
        facts: Mapping[str, Any] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> Passage:
        """Decide a call that is about to run. `approved` says that a person accepted exactly these arguments."""
        mode = Mode.OBSERVE if self.observe else Mode.ENFORCE
        approved = check_flag(approved, Code.APPROVED)
        situation = check_situation(history, user_said, facts, cwd)
        return self._pass(tool, arguments, description, read_only_hint, satisfied, situation, mode, approved=approved)

    def refuse(self, passage: Passage) -> None:
        """Record that the person who was asked said no to a call that `admit` stopped."""
        if passage.decision.request_id:
            with suppress(NotFoundError):
                approvals.deny(self._scope, passage.decision.request_id)

    def mask(self, result: Any, released: Sequence[Span] = ()) -> Any:
        return rewrite_text(result, partial(self._secrets(released).mask, clearance=self._scope.clearance))

    def mask_error(self, error: BaseException, released: Sequence[Span] = ()) -> BaseException:
        return vault.mask_error(error, self._secrets(released), self._scope.clearance)

    def _secrets(self, released: Sequence[Span]) -> vault.SpelledSecrets:
        with self._scope.parts.backend.read() as transaction:
            return vault.SpelledSecrets(self._scope, transaction, released)

    def _pass(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None,
        description: str | None,
        hint: bool | None,
        satisfied: Iterable[str] | None,
        situation: Situation,
        mode: Mode,
        *,
        approved: bool,
    ) -> Passage:
        scope, names = self._scope, frozenset(check_names(satisfied, "satisfied"))
        call = check_call(scope, tool, None, description, None, hint, self.declaration)
        try:
            call = replace(call, arguments=checked({} if arguments is None else arguments, as_json), cwd=situation.cwd)
        except InputError as error:
            if not self.observe or not isinstance(arguments, Mapping):
                raise
            return Passage(self._unreadable(tool, error, mode), True, dict(arguments), self)
        outcome = authorize.authorize(scope, Asking(call, self.agent, scope.moment(), mode, names, approved, situation))
        final = dict(arguments or {})
        if values := {handle: span.value for handle, span in outcome.released.items()}:
            final = rewrite_text(final, partial(unmask, values=values))
        proceed = self.observe or bool(outcome.decision)
        return Passage(outcome.decision, proceed, final, self, tuple(outcome.released.values()))

    def _unreadable(self, tool: str, error: InputError, mode: Mode) -> Decision:
        """Observing must not break a call that enforcing would refuse to read."""
        reasons = (Reason(Code.ARGUMENTS_UNREADABLE, str(error)),)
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


Ask = Callable[[Decision], bool | Awaitable[bool]]


@dataclass(frozen=True, slots=True)
class Guard:
    function: Callable[..., Any]
    gate: ToolGate
    name: str
    ask: Ask | None
    satisfied: tuple[str, ...]
    ignored: tuple[str, ...]

    def wrapper(self) -> Callable[..., Any]:
        is_async = any(map(inspect.iscoroutinefunction, (self.function, type(self.function).__call__)))
        self._check(is_async)

        def call(*args: Any, **kwargs: Any) -> Any:
            bound, arguments = self._bind(args, kwargs)
            passage = self._admit(arguments)
            if passage.needs_approval and self.ask:
                passage = self._answered(passage, arguments, self.ask(passage.decision))
            return masked(passage, self._ready(bound, passage))

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            from asyncio import to_thread

            bound, arguments = self._bind(args, kwargs)
            passage = await to_thread(self._admit, arguments)
            if passage.needs_approval and self.ask:
                answer = self.ask(passage.decision)
                answer = await answer if inspect.isawaitable(answer) else answer
                passage = await to_thread(self._answered, passage, arguments, answer)
            return await masked_async(passage, self._ready(bound, passage))

        return functools.wraps(self.function)(call_async if is_async else call)

    def _check(self, is_async: bool) -> None:
        parameters = inspect.signature(self.function).parameters
        named = {*self.ignored, *(self.gate.declaration.argument_names if self.gate.declaration else ())}
        takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
        if not takes_any and (unknown := sorted(named - set(parameters))):
            raise InputError(f"{self.name} has no argument {unknown[0]!r}. Name one of: {', '.join(parameters)}.")
        if inspect.iscoroutinefunction(self.ask) and not is_async:
            raise InputError(f"{self.name} is not async, so it cannot wait for an async `ask`. Pass a plain function.")

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[inspect.BoundArguments, dict[str, Any]]:
        """The final arguments by name, as a private copy, so that what was judged is what runs."""
        bound = inspect.signature(self.function).bind(*args, **kwargs)
        passed = set(bound.arguments)
        bound.apply_defaults()
        arguments: dict[str, Any] = {}
        for place, (name, value) in enumerate(bound.arguments.items()):
            if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                if value.keys() & arguments.keys():
                    raise InputError(f"{self.name} was given one argument both by position and by name. Pass it once.")
                arguments |= value
            elif not (place == 0 and name in ("self", "cls")) and (name in passed or _is_data(value)):
                arguments[name] = value
        kept = {name: value for name, value in arguments.items() if name not in self.ignored}
        return bound, {name: copy.deepcopy(value) if _is_data(value) else value for name, value in kept.items()}

    def _admit(self, arguments: dict[str, Any], *, approved: bool = False) -> Passage:
        described = self.function.func if isinstance(self.function, functools.partial) else self.function
        return self.gate.admit(
            self.name, arguments, description=inspect.getdoc(described), satisfied=self.satisfied, approved=approved
        )

    def _answered(self, passage: Passage, arguments: dict[str, Any], answer: object) -> Passage:
        # "no" is truthy, so only True approves. Any answer but False leaves the request for someone else.
        if answer is True:
            return self._admit(arguments, approved=True)
        if answer is not False:
            return passage
        self.gate.refuse(passage)
        return replace(passage, decision=replace(passage.decision, request_id=None))

    def _ready(self, bound: inspect.BoundArguments, passage: Passage) -> Callable[[], Any]:
        if not passage.proceed:
            raise passage.error()
        for name, value in bound.arguments.items():
            if bound.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD:
                bound.arguments[name] = {key: passage.arguments.get(key, item) for key, item in value.items()}
            else:
                bound.arguments[name] = passage.arguments.get(name, value)
        return functools.partial(self.function, *bound.args, **bound.kwargs)


def _is_data(value: object) -> bool:
    try:
        checked({"": value}, as_json)
    except InputError:
        return False
    return True


def masked(passage: Passage, run: Callable[[], Any]) -> Any:
    try:
        result = run()
    except (Exception, SystemExit) as error:
        failure = passage.mask_error(error)
    else:
        return _masked_result(passage, result)
    raise failure


async def masked_async(passage: Passage, run: Callable[[], Awaitable[Any]]) -> Any:
    from asyncio import to_thread

    try:
        result = await run()
    except (Exception, SystemExit) as error:
        failure = await to_thread(passage.mask_error, error)
    else:
        return await to_thread(_masked_result, passage, result)
    raise failure


def _masked_result(passage: Passage, result: Any) -> Any:
    """What comes later, from a coroutine or a generator, is masked as it comes."""
    if inspect.iscoroutine(result):
        return masked_async(passage, lambda: result)
    if inspect.isasyncgen(result):
        return _masked_stream(passage, result)
    if isinstance(result, Iterator):
        return _masked_items(passage, result)
    return passage.mask(result)


def _masked_items(passage: Passage, items: Iterator[Any]) -> Iterator[Any]:
    while True:
        try:
            yield masked(passage, functools.partial(next, items))
        except StopIteration:
            return


async def _masked_stream(passage: Passage, items: AsyncIterator[Any]) -> AsyncIterator[Any]:
    while True:
        try:
            yield await masked_async(passage, functools.partial(anext, items))
        except StopAsyncIteration:
            return
