"""A Python function behind the tool gate."""

import copy
import functools
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from heedful.authorization.arguments import checked
from heedful.authorization.objects import as_json
from heedful.model.decisions import Decision
from heedful.model.errors import InputError
from heedful.services.tool_gate import Passage, ToolGate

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
