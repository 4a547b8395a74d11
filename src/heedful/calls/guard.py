"""`Store.guard`: a Python function whose every call goes through the gate."""

import copy
import functools
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from heedful.calls.conversation import Turn, current
from heedful.calls.gate import Passage, ToolGate
from heedful.calls.host import Host
from heedful.calls.parse.arguments import as_json, checked
from heedful.calls.results import masked, masked_async
from heedful.core.calls import (
    Decision,
)
from heedful.core.errors import InputError

Ask = Callable[[Decision], bool | Awaitable[bool]]
_Admit = Callable[..., tuple[Passage, Turn]]


@dataclass(frozen=True, slots=True)
class Guard:
    function: Callable[..., Any]
    gate: ToolGate
    name: str
    ask: Ask | None
    satisfied: tuple[str, ...]
    ignored: tuple[str, ...]
    host: Host

    def wrapper(self) -> Callable[..., Any]:
        is_async = any(map(inspect.iscoroutinefunction, (self.function, type(self.function).__call__)))
        self._check(is_async)

        def call(*args: Any, **kwargs: Any) -> Any:
            bound, arguments = self._bind(args, kwargs)
            admit = self._admitter(arguments)
            passage, turn = admit()
            if passage.needs_approval and self.ask:
                passage, turn = self._answered(passage, turn, admit, self.ask(passage.decision))
            run = self._ready(bound, passage)
            with turn:
                return turn.returned(masked(passage, run))

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            from asyncio import to_thread

            bound, arguments = self._bind(args, kwargs)
            admit = self._admitter(arguments)
            passage, turn = await to_thread(admit)
            if passage.needs_approval and self.ask:
                answer = self.ask(passage.decision)
                answer = await answer if inspect.isawaitable(answer) else answer
                passage, turn = await to_thread(self._answered, passage, turn, admit, answer)
            run = self._ready(bound, passage)
            with turn:
                return turn.returned(await masked_async(passage, run))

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

    def _admitter(self, arguments: dict[str, Any]) -> _Admit:
        described = self.function.func if isinstance(self.function, functools.partial) else self.function
        about = {"description": inspect.getdoc(described), "satisfied": self.satisfied}
        return partial(current().admit, self.gate, self.name, arguments, self.host, **about)

    def _answered(self, passage: Passage, turn: Turn, admit: _Admit, answer: object) -> tuple[Passage, Turn]:
        # "no" is truthy, so only True approves. Any answer but False leaves the request for someone else.
        if answer is True:
            return admit(approved=True, shown=passage.decision.reasons)
        if answer is not False:
            return passage, turn
        self.gate.refuse(passage)
        return replace(passage, decision=replace(passage.decision, request_id=None)), turn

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
