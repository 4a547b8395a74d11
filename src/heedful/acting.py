"""The half of the facade that deals with tool calls. Each method checks its arguments and calls one service."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from typing import Any, ParamSpec, TypeVar, overload

from heedful.authorization.declarations import declaration_of, parse_declaration
from heedful.authorization.terms import check_grant
from heedful.model.checks import check_count, check_flag, check_name, check_names
from heedful.model.decisions import Decision, Request
from heedful.model.errors import InputError
from heedful.model.grants import Grant
from heedful.model.handles import random_id
from heedful.model.times import When, to_utc
from heedful.model.trail import TrailEntry
from heedful.services import approving, authorizing, granting, trail
from heedful.services.authorizing import Asking, Mode
from heedful.services.guarding import Ask, Guard
from heedful.services.scope import Scope
from heedful.services.tool_gate import ToolGate, check_call

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


class Acting:
    """The methods of `Store` for calls, grants, approvals and the trail."""

    _scope: Scope

    def authorize(
        self,
        tool: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        agent: str | None = None,
        description: str | None = None,
        operation: Mapping[str, Any] | None = None,
        satisfied: Iterable[str] | None = None,
        read_only_hint: bool | None = None,
        as_of: When | None = None,
        dry_run: bool = False,
    ) -> Decision:
        """Decide whether a call may run. An `allow` spends a use of its grant, so ask once, just before running it.

        `satisfied` names the rules and handles whose check the host has made. A dry run, which `as_of` always is,
        spends and records nothing.
        """
        call = check_call(self._scope, tool, arguments, description, operation, read_only_hint)
        mode = Mode.DRY_RUN if check_flag(dry_run, "dry_run") or as_of is not None else Mode.ENFORCE
        names = frozenset(check_names(satisfied, "satisfied"))
        asking = Asking(call, _check_agent(agent), self._scope.moment(as_of), mode, names)
        return authorizing.authorize(self._scope, asking).decision

    def grant(
        self,
        *,
        agent: str | None = None,
        tool: str | None = None,
        action_type: str | None = None,
        resource: str | None = None,
        recipient: str | None = None,
        scope: str | None = None,
        max_amount: float | None = None,
        max_total: float | None = None,
        period: timedelta | float | None = None,
        uses: int | None = None,
        expires_at: When | None = None,
        satisfies: Iterable[str] | None = None,
        decision: str = "allow",
    ) -> Grant:
        """Allow or block the calls that fit, here and in nested namespaces. An omitted field matches anything.

        `max_amount` caps one call, and `max_total` the sum over the last `period`. `satisfies` names the rules and
        handles that this grant answers for.
        """
        terms = {
            "agent": agent,
            "tool": tool,
            "action_type": action_type,
            "resource": resource,
            "recipient": recipient,
            "scope": scope,
            "max_amount": max_amount,
            "max_total": max_total,
            "period": period,
            "uses": uses,
        }
        given = check_grant(random_id(), self._scope.now(), decision, satisfies, expires_at, terms)
        return granting.grant(self._scope, given)

    def revoke(self, id: str) -> Grant:
        """End one of this namespace's grants."""
        return granting.revoke(self._scope, check_name(id, "id"))

    def grants(self, *, ended: bool = False) -> list[Grant]:
        """The live grants, inherited ones first. With `ended`, also those expired, revoked or used up."""
        return granting.listing(self._scope, ended=check_flag(ended, "ended"))

    def pending(self) -> list[Request]:
        """The calls and recalls that wait for a person, the oldest first."""
        return approving.pending(self._scope)

    def approve(self, request_id: str, *, expires_at: When | None = None) -> Request:
        """Let exactly that call or recall through, once, within an hour or until `expires_at`. Never for a model."""
        ends = None if expires_at is None else to_utc(expires_at, "expires_at", through_day=True)
        return approving.approve(self._scope, _check_request_id(request_id), ends)

    def deny(self, request_id: str) -> Request:
        """Turn a request down, or take back an approval that has not been used."""
        return approving.deny(self._scope, _check_request_id(request_id))

    def log(
        self,
        *,
        event: str | None = None,
        subject: str | None = None,
        outcome: str | None = None,
        since: When | None = None,
        limit: int = 100,
        before: int | None = None,
    ) -> list[TrailEntry]:
        """This namespace's trail, the newest first. `before` is the last id of the page before."""
        wanted = {"event": event, "subject": subject, "outcome": outcome}
        return trail.read(
            self._scope,
            {name: str(check_name(value, name)) for name, value in wanted.items() if value is not None},
            None if since is None else to_utc(since, "since"),
            2**62 if before is None else check_count(before, "before"),
            check_count(limit, "limit", least=0),
        )

    def gate(self, *, agent: str | None = None, observe: bool | None = None) -> ToolGate:
        """What an adapter for a framework puts its tool calls through. Most programs want `guard`."""
        observing = self._scope.parts.settings.acting.observe if observe is None else check_flag(observe, "observe")
        return ToolGate(self._scope, _check_agent(agent), observing)

    @overload
    def guard(self, function: Callable[_Parameters, _Result], /, **options: Any) -> Callable[_Parameters, _Result]: ...

    @overload
    def guard(
        self, /, **options: Any
    ) -> Callable[[Callable[_Parameters, _Result]], Callable[_Parameters, _Result]]: ...

    def guard(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        agent: str | None = None,
        ask: Ask | None = None,
        satisfied: Iterable[str] | None = None,
        ignore: Iterable[str] | None = None,
        observe: bool | None = None,
        **declared: Any,
    ) -> Any:
        """Decorate a tool, sync or async: authorize each call, swap handles for values, and mask what comes back.

        A call that is not allowed raises BlockedError or ApprovalRequiredError, unless `ask(decision)` answers a
        verify_first with True. `ignore` names arguments that the host supplies, such as a connection. Other keywords
        declare the tool, as in heedful.toml.
        """
        gate = self.gate(agent=agent, observe=observe)
        if ask is not None and not callable(ask):
            raise InputError("ask must be a function that takes a decision and returns True or False.")
        checks, ignored = check_names(satisfied, "satisfied"), check_names(ignore, "ignore")

        def decorate(tool: Callable[..., Any]) -> Callable[..., Any]:
            if not callable(tool):
                raise InputError('guard wraps a function. Pass its options by keyword, as in guard(name="pay").')
            own = check_name(name or getattr(tool, "__name__", ""), "The tool's name, which `name=` can give,")
            on_file = declaration_of(own, self._scope.parts.settings.acting.tools)
            given = parse_declaration(own, declared)
            declaration = replace(on_file, **{key: getattr(given, key) for key in declared})
            return Guard(tool, replace(gate, declaration=declaration), own, ask, checks, ignored).wrapper()

        return decorate if function is None else decorate(function)


def _check_agent(agent: str | None) -> str | None:
    return None if agent is None else check_name(agent, "agent")


def _check_request_id(request_id: str | None) -> str:
    if request_id is None:
        raise InputError(
            "There is no request: the call was allowed, was a dry run, or is one that nothing can approve."
        )
    return check_name(request_id, "request_id")
