"""`open`, `scan` and the `Store`. Each method checks its arguments and calls one function of the core."""

from __future__ import annotations

import builtins
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, ParamSpec, Self, TypeVar, overload

from heedful import backends, models
from heedful.backends import maintenance
from heedful.backends.tables import meta
from heedful.calls import approvals, authorize, grants, queue, tokens, trail
from heedful.calls.announce import Announcer, OnRequest, Outbox
from heedful.calls.authorize import Asking, Mode
from heedful.calls.gate import ToolGate, check_call
from heedful.calls.grants import check_grant
from heedful.calls.guard import Ask, Guard
from heedful.calls.host import Cwd, Facts, Host
from heedful.calls.parse.declarations import declaration_of, parse_declaration
from heedful.calls.trail import Stopped
from heedful.calls.webhook import parse_webhook
from heedful.core import forking
from heedful.core.actions import Action
from heedful.core.calls import Answer, Decision, Grant, Request, Waiting
from heedful.core.checks import (
    MAX_K,
    MAX_NOTE,
    MAX_QUERY,
    When,
    check_choice,
    check_count,
    check_file,
    check_flag,
    check_json_object,
    check_name,
    check_names,
    check_text,
    to_utc,
)
from heedful.core.configuration import Config, acting_settings
from heedful.core.drafts import Draft, check_draft, check_drafts, message_records
from heedful.core.errors import InputError
from heedful.core.filters import check_period, check_where
from heedful.core.findings import Finding
from heedful.core.frames import FrameTimeline, Reconciliation, check_frame_settings, check_stakes
from heedful.core.handles import random_id
from heedful.core.imports import Found, Imported, Item, Notice, Origin, Terms
from heedful.core.labels import check_labels
from heedful.core.namespaces import DEFAULT_NAMESPACE, check_namespace
from heedful.core.notes import Event, Note, OnUnlabelled, Source, Status
from heedful.core.recalls import Recall
from heedful.core.records import Check, Copy, TrailEntry
from heedful.core.rules import Rule, Trigger, TriggerKind
from heedful.core.scope import Parts, Scope
from heedful.core.settings import Settings, default_store
from heedful.core.teaching import Kind, Pattern, Rescan
from heedful.core.tokens import Role, Token
from heedful.detectors import rescan, teach
from heedful.detectors.detection import Detection, Detectors
from heedful.detectors.host import DetectorChoice, choose_detectors
from heedful.frames import reconcile, timeline
from heedful.models.llm import choose_judge
from heedful.notes import browse, index, lifecycle, namespaces, relabel, remember
from heedful.notes.bookmarks import Bookmark
from heedful.notes.namespaces import Place
from heedful.recall import recall
from heedful.recall.embedders import Embedder, EmbedFunction, choose_embedding
from heedful.rules import alike, follow, hold, listing, logs, mend, trial, triggers
from heedful.rules.alike import Likeness
from heedful.rules.draft import Drafted, Drafting, read_schemas
from heedful.rules.mend import Mended
from heedful.rules.trial import Replayed, Tested
from heedful.rules.variables import check_situation
from heedful.secrets import vault

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


@forking.postponed_by_methods(but=("wait",))
class Store:
    """One namespace of an open store. Get one from `heedful.open`. It is safe to share among threads."""

    def __init__(self, scope: Scope, *, owns_backend: bool = False) -> None:
        self._scope = scope
        self._owns_backend = owns_backend

    def __repr__(self) -> str:
        return f"<heedful.Store namespace={self._scope.namespace!r}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the database. On a store that came from `namespace`, this does nothing."""
        if self._owns_backend:
            self._scope.parts.announcer.close()
            self._scope.parts.backend.close()

    def namespace(self, name: str | Sequence[str], *, clearance: Iterable[str] | None = None) -> Store:
        """The same store in another namespace, named in full. It keeps this clearance unless given another."""
        return Store(replace(self._cleared(clearance), namespace=check_namespace(name)))

    def place(self) -> Place:
        """This store's `namespace`, and its `file` if it has one."""
        return namespaces.place(self._scope)

    def namespaces(self, prefix: Sequence[str] = ()) -> builtins.list[tuple[str, ...]]:
        """The names in full of those in use that start so, the oldest first. For the host, never a model."""
        return namespaces.within(self._scope, [prefix] if isinstance(prefix, str) else prefix)

    def rank(self, query: str, notes: Sequence[Note]) -> builtins.list[Note]:
        """Notes that were recalled in different namespaces, in one order: the nearest to the query first."""
        return namespaces.by_likeness(self._scope, check_text(query, "The query", MAX_QUERY, allow_empty=True), notes)

    def remember(
        self,
        text: str,
        *,
        id: str | None = None,
        source: str = "user",
        at: When | None = None,
        thread: str | None = None,
        project: str | None = None,
        supersedes: str | Sequence[str] | None = None,
        contradicts: Sequence[str] | None = None,
        valid_until: When | None = None,
        labels: Mapping[str, Any] | None = None,
        metadata: Mapping[str, Any] | None = None,
        pinned: bool | None = None,
    ) -> Note:
        """Store a note through the write gate. An id that exists updates that note; the same text twice is one note.

        A `pinned` note reaches every context. Left out, it is pinned if it is a person's standing instruction.
        """
        record = {
            "text": text,
            "id": id,
            "source": source,
            "at": at,
            "thread": thread,
            "project": project,
            "supersedes": supersedes,
            "contradicts": contradicts,
            "valid_until": valid_until,
            "labels": labels,
            "metadata": metadata,
            "pinned": pinned,
        }
        return self._remember([check_draft(record)])[0]

    def remember_many(self, records: Iterable[Mapping[str, Any]]) -> builtins.list[Note]:
        """Store dicts of `remember`'s arguments: all of them, or none."""
        return self._remember(check_drafts(records))

    def remember_messages(
        self, messages: Iterable[Mapping[str, Any]], *, thread: str | None = None, at: When | None = None
    ) -> builtins.list[Note]:
        """Store chat messages as one thread. The roles user, assistant and tool become user, agent and external.

        `at` is when they were said, for those that have no `at` of their own.
        """
        return self.remember_many(message_records(messages, random_id() if thread is None else thread, at))

    def recall(
        self,
        query: str,
        *,
        k: int = 5,
        budget: int = 800,
        as_of: When | None = None,
        since: When | None = None,
        until: When | None = None,
        where: Mapping[str, Any] | None = None,
        clearance: Iterable[str] | None = None,
        frame: str | None = None,
        consequential: bool = False,
        needs_memory: bool = True,
        abstention_acceptable: bool = False,
        agent: str | None = None,
    ) -> Recall:
        """Find up to `k` relevant notes, and say what may be done with them. `budget` is the context's, in tokens.

        `since` and `until` keep the evidence to what was said between those times.
        `frame` is the id of the current task's note, whose reconciliations decide how far it narrows the evidence.
        The three flags say what to do where nothing is known of that frame. `agent` is who asks, for an approver.
        """
        question = recall.Question(
            query=check_text(query, "The query", MAX_QUERY, allow_empty=True),
            k=check_count(k, "k", least=0, most=MAX_K),
            budget=check_count(budget, "budget", least=0),
            moment=self._scope.moment(as_of),
            where=check_where(where),
            period=check_period(since, until),
            frame=None if frame is None else check_name(frame, "frame"),
            stakes=check_stakes(consequential, needs_memory, abstention_acceptable),
            agent=_check_agent(agent),
        )
        return recall.recall(self._cleared(clearance), question)

    def get(self, id: str) -> Note | None:
        """A note whatever its status, or None."""
        return browse.get(self._scope, check_name(id, "id"))

    def list(
        self,
        *,
        where: Mapping[str, Any] | None = None,
        status: str = "active",
        kind: str | None = None,
        inherited: bool = True,
        limit: int | None = None,
        after: str | None = None,
        offset: int = 0,
        contains: str | None = None,
        nested: bool = False,
    ) -> Iterator[Note]:
        """Notes in the order of writing. `status` may be "all"; `after` is the last id of the page before.

        `contains` is an id, or words, which withheld prose can match. `nested` adds the namespaces inside this one.
        """
        if check_flag(nested, "nested") and after is not None:
            raise InputError("Notes in different namespaces can share an id, so page through them by offset.")
        words = None if contains is None else check_name(contains, "contains")
        wanted = None if status == "all" else check_choice(status, Status, 'status, if not "all",')
        place = 0 if after is None else browse.place_of(self._scope, check_name(after, "after"))
        start = check_count(offset, "offset", least=0, most=2**31)
        stop = None if limit is None else start + check_count(limit, "limit", least=0)
        found = browse.iterate(
            self._scope, check_where(where), wanted, kind, place, inherited=inherited, nested=nested, contains=words
        )
        return islice(found, start, stop)

    def history(self, id: str) -> builtins.list[Event]:
        """What happened to a note, the earliest first. Empty for an unknown id."""
        return browse.history(self._scope, check_name(id, "id"))

    def retract(self, id: str, *, at: When | None = None, source: str = "operator") -> Note:
        """End a note, and keep its history."""
        moment = None if at is None else to_utc(at, "at")
        return lifecycle.retract(self._scope, check_name(id, "id"), moment, check_choice(source, Source, "source"))

    def forget(
        self, id: str | Sequence[str] | None = None, *, everything: bool = False, source: str = "operator"
    ) -> int:
        """Erase notes from every file of the store, or `everything` in this namespace. Gives the number erased."""
        who = check_choice(source, Source, "source")
        if check_flag(everything, "everything") == (id is not None):
            raise InputError("Pass either the id of a note to forget, or everything=True to erase this namespace.")
        if everything:
            return lifecycle.forget_namespace(self._scope, who)
        return lifecycle.forget(self._scope, check_names(id, "id"), who)

    def reconcile(
        self,
        a: str,
        b: str,
        relationship: str,
        *,
        authority: str,
        at: When | None = None,
        resolves: bool | None = None,
        id: str | None = None,
        source: str = "operator",
    ) -> Reconciliation:
        """Record that two notes relate: same_event, completes or correspondence. Neither note changes.

        Where a model chose the arguments, pass source="agent": it then cannot claim a trusted authority.
        """
        claim = reconcile.Claim(a, b, relationship, authority, at, resolves, id, source)
        return reconcile.reconcile(self._scope, claim)

    def reconciliations(self, id: str | None = None, *, inherited: bool = True) -> builtins.list[Reconciliation]:
        """Those that name this note, or all of them, in the order of their ids."""
        return reconcile.listed(self._scope, None if id is None else check_name(id, "id"), inherited=inherited)

    def frame(
        self,
        id: str,
        *,
        as_of: When | None = None,
        consequential: bool = False,
        needs_memory: bool = True,
        abstention_acceptable: bool = False,
    ) -> FrameTimeline:
        """What `recall(frame=id)` would make of this frame, with the dated steps behind that."""
        stakes = check_stakes(consequential, needs_memory, abstention_acceptable)
        return timeline.timeline(self._scope, check_name(id, "id"), self._scope.moment(as_of), stakes)

    def reveal(self, handle: str) -> str:
        """The text behind a handle. For the host or an operator, never a model; the trail records it."""
        return vault.reveal(self._scope, handle)

    def relabel(
        self,
        id: str,
        *,
        clear: str | Iterable[str] = (),
        mark: str | None = None,
        span: str | None = None,
        level: str | None = None,
        labels: Mapping[str, Any] | None = None,
        confirm: bool = False,
    ) -> Note:
        """Correct the gate, as an operator. The correction is recorded, and outlasts rescans.

        `clear` drops the kinds, or the single handles, that were false alarms. It also takes "outdated" and "pinned".
        `mark` withholds `span`, or else the whole note, as that kind.
        `level` makes the note a rule. `confirm` releases it from quarantine, or confirms an agent's rule.
        """
        asked = relabel.Relabelling(
            clear=check_names(clear, "clear"),
            mark=None if mark is None else check_name(mark, "mark"),
            span=None if span is None else check_text(span, "span", MAX_NOTE),
            level=None if level is None else check_choice(level, Action, "level"),
            labels=check_labels(labels),
            confirm=check_flag(confirm, "confirm"),
        )
        return relabel.relabel(self._scope, check_name(id, "id"), asked)

    def reindex(self, *, progress: Callable[[int], None] | None = None) -> int:
        """Re-embed every namespace's notes with the embedder that this store was opened with. Gives their number."""
        return index.reindex(self._scope.parts, progress)

    def copy(self, target: str | os.PathLike[str], *, progress: Callable[[int], None] | None = None) -> Copy:
        """Copy every namespace, as of now, into a new or unused store: a path or a postgresql:// URL."""
        return maintenance.copy(self._scope.parts.backend, target, progress)

    def backup(self, path: str | os.PathLike[str], *, progress: Callable[[int], None] | None = None) -> Copy:
        """Write every namespace, as of now, to a new file, while others go on writing. The file is itself a store."""
        return maintenance.backup(self._scope.parts.backend, path, progress)

    def check(self) -> Check:
        """Read the whole store, and report any damage. It changes nothing."""
        return maintenance.check(self._scope.parts.backend)

    # Tool calls, grants, approvals and the trail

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
        history: Sequence[Mapping[str, Any]] | None = None,
        user_said: str | None = None,
        facts: Mapping[str, Any] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> Decision:
        """Decide whether a call may run. An `allow` spends a use of its grant, so ask once, just before running it.

        `satisfied` names the rules and handles whose check the host has made. A dry run, which `as_of` always is,
        spends and records nothing. `history`, `user_said`, `facts` and `cwd` are what triggers see around the call.
        They come from the host, never from a model, and are not stored. One that is left out is unknown.
        """
        situation = check_situation(history, user_said, facts, cwd)
        call = replace(
            check_call(self._scope, tool, arguments, description, operation, read_only_hint), cwd=situation.cwd
        )
        mode = Mode.DRY_RUN if check_flag(dry_run, "dry_run") or as_of is not None else Mode.ENFORCE
        names = frozenset(check_names(satisfied, "satisfied"))
        asking = Asking(call, _check_agent(agent), self._scope.moment(as_of), mode, names, situation=situation)
        return authorize.authorize(self._scope, asking).decision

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
        return grants.grant(self._scope, given)

    def revoke(self, id: str) -> Grant:
        """End one of this namespace's grants."""
        return grants.revoke(self._scope, check_name(id, "id"))

    def grants(self, *, ended: bool = False) -> builtins.list[Grant]:
        """The live grants, inherited ones first. With `ended`, also those expired, revoked or used up."""
        return grants.listing(self._scope, ended=check_flag(ended, "ended"))

    def pending(
        self,
        *,
        nested: bool = False,
        kind: str | None = None,
        tool: str | None = None,
        agent: str | None = None,
        contains: str | None = None,
        limit: int | None = None,
        after: int | None = None,
    ) -> builtins.list[Request]:
        """The calls and recalls that wait for a person, the oldest first. `nested` adds the namespaces inside this one.

        `contains` is words of a request, or its id or a rule's. `after` is the last `place` of the page before.
        """
        return queue.pending(
            self._scope,
            queue.check_wanted(nested, contains, kind=kind, tool=tool, agent=agent),
            0 if after is None else check_count(after, "after", least=0, most=2**62),
            None if limit is None else check_count(limit, "limit", least=0, most=2**31),
        )

    def count_pending(
        self,
        *,
        nested: bool = False,
        kind: str | None = None,
        tool: str | None = None,
        agent: str | None = None,
        contains: str | None = None,
    ) -> builtins.list[Waiting]:
        """How many requests `pending` would give, for each namespace that has any."""
        return queue.count(self._scope, queue.check_wanted(nested, contains, kind=kind, tool=tool, agent=agent))

    def approve(self, request_id: str, *, expires_at: When | None = None, nested: bool = False) -> Request:
        """Let exactly that call or recall through, once, within an hour or until `expires_at`. Never for a model.

        The approval is void if a reason applies that the request did not show.
        """
        ends = None if expires_at is None else to_utc(expires_at, "expires_at", through_day=True)
        return approvals.approve(self._scope, _check_request_id(request_id), ends, nested=check_flag(nested, "nested"))

    def deny(self, request_id: str, *, nested: bool = False) -> Request:
        """Turn a request down, or take back an approval that has not been used. Its asker is told if it asks again."""
        return approvals.deny(self._scope, _check_request_id(request_id), nested=check_flag(nested, "nested"))

    def wait(self, request_id: str, *, timeout: float = 60, agent: str | None = None) -> Answer:
        """Wait up to `timeout` seconds for a person's answer. If it is true, make the same call or recall again.

        With `agent`, another agent's request is not found.
        """
        return approvals.wait(self._scope, _check_request_id(request_id), _check_agent(agent), timeout)

    def log(
        self,
        *,
        event: str | None = None,
        subject: str | None = None,
        outcome: str | None = None,
        since: When | None = None,
        limit: int = 100,
        before: int | None = None,
        about: str | None = None,
        nested: bool = False,
    ) -> builtins.list[TrailEntry]:
        """This namespace's trail, the newest first. `before` is the last id of the page before.

        `about` finds an id, a tool or an agent anywhere in an entry, so a rule's id gives the calls that it stopped.
        `nested` adds the namespaces inside this one.
        """
        wanted = {"event": event, "subject": subject, "outcome": outcome}
        return trail.read(
            self._scope,
            {name: str(check_name(value, name)) for name, value in wanted.items() if value is not None},
            None if since is None else to_utc(since, "since"),
            2**62 if before is None else check_count(before, "before"),
            check_count(limit, "limit", least=0),
            nested=check_flag(nested, "nested"),
            about=None if about is None else check_name(about, "about"),
        )

    def stopped(self, *, nested: bool = False) -> builtins.list[Stopped]:
        """How many calls each rule has stopped, among the trail's latest 5,000 of each verdict."""
        return trail.stopped(self._scope, nested=check_flag(nested, "nested"))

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
        facts: Facts = None,
        cwd: Cwd = None,
        **declared: Any,
    ) -> Any:
        """Decorate a tool, sync or async: authorize each call, swap handles for values, and mask what comes back.

        A call that is not allowed raises BlockedError or ApprovalRequiredError, unless `ask(decision)` answers a
        verify_first with True. `ignore` names arguments that the host supplies, such as a connection. `facts` and
        `cwd` are for triggers, as is the `Conversation` that is open. Other keywords declare the tool, as in
        heedful.toml.
        """
        gate = self.gate(agent=agent, observe=observe)
        if ask is not None and not callable(ask):
            raise InputError("ask must be a function that takes a decision and returns True or False.")
        checks, ignored = check_names(satisfied, "satisfied"), check_names(ignore, "ignore")
        host = Host(facts, cwd)

        def decorate(tool: Callable[..., Any]) -> Callable[..., Any]:
            if not callable(tool):
                raise InputError('guard wraps a function. Pass its options by keyword, as in guard(name="pay").')
            own = check_name(name or getattr(tool, "__name__", ""), "The tool's name, which `name=` can give,")
            on_file = declaration_of(own, self._scope.parts.settings.acting.tools)
            given = parse_declaration(own, declared)
            declaration = replace(on_file, **{key: getattr(given, key) for key in declared})
            return Guard(tool, replace(gate, declaration=declaration), own, ask, checks, ignored, host).wrapper()

        return decorate if function is None else decorate(function)

    # Rules and their triggers, which are the host's or an operator's to change

    def rules(self, *, tools: Iterable[str] | None = None) -> builtins.list[Rule]:
        """Each rule in force, inherited ones first, with its source and how tool calls are held to it.

        A trigger's pattern is flagged if it fits none of `tools`, nor any tool that was declared or has been called.
        """
        return listing.rules(self._scope, check_names(tools, "tools"))

    def add_trigger(
        self,
        rule_id: str,
        when: str | None = None,
        *,
        tools: str | Iterable[str] | None = None,
        level: str | None = None,
    ) -> Trigger:
        """Say exactly when a rule applies to a call, in CEL. From then on its triggers alone decide.

        `tools` are patterns, such as "cancel_*". `level` is needed where the note is no rule, or only warns.
        """
        terms = triggers.check_terms(TriggerKind.TRIGGER, when, tools, level)
        return triggers.add(self._scope, check_name(rule_id, "rule_id"), terms)

    def exempt(self, rule_id: str, when: str | None = None, *, tools: str | Iterable[str] | None = None) -> Trigger:
        """Say when a rule does not apply to a call. In a script, only the commands that fit are lifted."""
        terms = triggers.check_terms(TriggerKind.EXEMPTION, when, tools)
        return triggers.add(self._scope, check_name(rule_id, "rule_id"), terms)

    def triggers(self, rule_id: str | None = None) -> builtins.list[Trigger]:
        """One rule's triggers and exemptions, or every rule's, with drafts and orphans."""
        return triggers.listing(self._scope, None if rule_id is None else check_name(rule_id, "rule_id"))

    def remove_trigger(self, id: str) -> Trigger:
        """Remove a trigger, an exemption or a draft."""
        return triggers.remove(self._scope, check_name(id, "id"))

    def accept(self, id: str, *, as_advice: bool = False) -> builtins.list[Trigger]:
        """Put a draft in force, or confirm a trigger after its rule was reworded. A rule's id accepts all of its own.

        With `as_advice`, accept instead that this rule stops no call which cannot show whether it is broken.
        """
        if check_flag(as_advice, "as_advice"):
            triggers.accept_as_advice(self._scope, check_name(id, "id"))
            return []
        return triggers.accept(self._scope, check_name(id, "id"))

    def change_rule(
        self,
        rule_id: str,
        *,
        add: str | None = None,
        when: str | None = None,
        tools: str | Iterable[str] | None = None,
        trigger_level: str | None = None,
        remove: str | None = None,
        accept: str | None = None,
        level: str | None = None,
        nested: bool = False,
        dry_run: bool = False,
    ) -> Mended:
        """Change a rule in one step, and say what that does to its examples and to the calls that wait.

        `add` is trigger or exemption, with `when`, `tools` and `trigger_level`. With `remove` too, that is an edit,
        which keeps the old one's examples. `level` is the rule's. `nested` also tries the calls of inner namespaces.
        """
        if add is None and (when, tools, trigger_level) != (None, None, None):
            raise InputError("Say what the condition is for: add is trigger or exemption.")
        change = mend.Change(
            None
            if add is None
            else triggers.check_terms(check_choice(add, TriggerKind, "add"), when, tools, trigger_level),
            None if remove is None else check_name(remove, "remove"),
            None if accept is None else check_name(accept, "accept"),
            None if level is None else check_choice(level, Action, "level"),
        )
        flags = {"nested": check_flag(nested, "nested"), "dry_run": check_flag(dry_run, "dry_run")}
        return mend.mend(self._scope, check_name(rule_id, "rule_id"), change, **flags)

    def conditions_for(
        self, tool: str, arguments: Mapping[str, Any] | None = None, *, agent: str | None = None
    ) -> builtins.list[Likeness]:
        """Conditions in CEL that each fit this call. Join some with && to exempt calls like it. None holds a secret."""
        return alike.likenesses(self._scope, check_call(self._scope, tool, arguments, None), _check_agent(agent))

    def accept_rules_file(self) -> builtins.list[Trigger]:
        """Put the named rules file wholly in force, as it now stands. Until then it can only tighten."""
        return follow.accept(self._scope)

    def test_rules(self) -> Tested:
        """Run each rule's examples, with the rules file as it would be once accepted, and look for orphans."""
        return trial.test(self._scope)

    def replay(self, log: str | os.PathLike[str]) -> Replayed:
        """What the rules would stop in a file of calls or conversations. Nothing is recorded."""
        return trial.replay(self._scope, logs.read(check_file(log, "log")))

    def draft_triggers(
        self,
        rule_ids: str | Iterable[str] | None = None,
        *,
        tools: str | os.PathLike[str] | None = None,
        facts: Mapping[str, Any] | None = None,
        llm: str | None = None,
        reply: str | os.PathLike[str] | None = None,
    ) -> Drafted:
        """Have an `llm`, named as a judge is, draft triggers for the rules that are not exact. See `accept`.

        `tools` is a file of the tools' schemas, and `facts` a sample of what the host passes. With no `llm` this gives
        a prompt for a coding agent, whose answer comes back as the file `reply`.
        """
        schemas = {} if tools is None else read_schemas(check_file(tools, "tools"))
        drafting, ids = (
            Drafting(self._scope, schemas, check_json_object(facts, "facts")),
            check_names(rule_ids, "rule_ids"),
        )
        if reply is not None:
            return drafting.from_reply(check_file(reply, "reply"))
        endpoint = choose_judge(llm, False) if llm else None
        return drafting.from_endpoint(endpoint, ids) if endpoint else drafting.prompt(ids)

    # Moving notes in and out

    def import_records(
        self,
        records: Iterable[Found],
        *,
        source: str | None = None,
        sync: bool = False,
        dry_run: bool = False,
        skip_damaged: bool = False,
        ignore_owners: bool = False,
        with_grants: bool = False,
        with_triggers: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Imported:
        """Put what `heedful.formats.read` finds through the write gate: all of it, or none. A second run adds nothing.

        No record gets a higher source than `source`. With `sync`, what was edited in a file or removed from it since
        its last import is edited or retracted here. Owners get namespaces of their own, unless `ignore_owners`.
        """
        from heedful.formats.transfer import importing  # The file readers are slow to load.

        terms = Terms(
            source=None if source is None else check_choice(source, Source, "source"),
            sync=check_flag(sync, "sync"),
            dry_run=check_flag(dry_run, "dry_run"),
            skip_damaged=check_flag(skip_damaged, "skip_damaged"),
            ignore_owners=check_flag(ignore_owners, "ignore_owners"),
            with_grants=check_flag(with_grants, "with_grants"),
            with_triggers=check_flag(with_triggers, "with_triggers"),
        )
        return importing.run(self._scope, _checked(records), terms, progress)

    def bookmark(self, name: str) -> Bookmark:
        """What an adapter that follows files keeps between its imports. Most programs want `sync=True`."""
        return Bookmark(self._scope, name)

    def export(
        self, *, reveal: bool = False, nested: bool = False, everything: bool = False
    ) -> Iterator[dict[str, Any]]:
        """This namespace's notes, with their history, and its reconciliations and grants, as dicts for JSON Lines.

        They are masked unless `reveal` is set, which the trail records. `nested` adds the namespaces inside this one,
        and `everything` all of the store's. For the host or an operator, never a model.
        """
        from heedful.formats.transfer import exporting

        return exporting.export(
            self._scope,
            nested=check_flag(nested, "nested"),
            everything=check_flag(everything, "everything"),
            reveal=check_flag(reveal, "reveal"),
        )

    # Kinds and patterns, which hold in every namespace and for every process

    def kinds(self) -> tuple[Kind, ...]:
        """The sensitive kinds: the built-in ones, then the store's own."""
        return tuple(teach.kinds(self._scope.parts.backend))

    def add_kind(self, name: str, *, description: str = "") -> Kind:
        """Add a sensitive kind, for patterns, detectors, `relabel` and clearances. The judge reads the description."""
        return teach.add_kind(self._scope, name, description)

    def remove_kind(self, name: str) -> None:
        """Remove a kind that no pattern finds and no note withholds."""
        teach.remove_kind(self._scope, name)

    def patterns(self) -> tuple[Pattern, ...]:
        """The store's own patterns."""
        return teach.load(self._scope.parts.backend).patterns

    def add_pattern(self, name: str, regex: str, *, kind: str = "confidential", prose: bool = False) -> Pattern:
        """Withhold each match, or its group named `value`, from now on. A name that exists is replaced.

        A new kind is added to the store. With `prose`, a match stays findable by search. `rescan` covers old notes.
        """
        return teach.add_pattern(self._scope, Pattern(name, regex, kind, prose))

    def remove_pattern(self, name: str) -> None:
        """Stop using a pattern. What it found stays withheld until a rescan releases it."""
        teach.remove_pattern(self._scope, name)

    def scan(self, text: str) -> tuple[Finding, ...]:
        """As `heedful.scan`, with this store's patterns and detectors too. The judge is not asked."""
        check_text(text, "The text", MAX_NOTE, allow_empty=True)
        return self._scope.detection().find([text])[0] if text.strip() else ()

    def rescan(
        self,
        *,
        release: str | Iterable[str] = (),
        all_namespaces: bool = True,
        dry_run: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> Rescan:
        """Apply today's patterns, detectors and judge to old notes and their history. Handles and corrections stay.

        Findings stay, but for a whole line that is narrowed to its value, and those that `release` names by detector.
        """
        return rescan.rescan(
            self._scope,
            check_names(release, "release"),
            progress,
            everywhere=check_flag(all_namespaces, "all_namespaces"),
            dry_run=check_flag(dry_run, "dry_run"),
        )

    # The server's tokens, which are the host's and never a model's

    def add_token(
        self,
        name: str,
        *,
        role: str = "agent",
        clearance: Iterable[str] | None = None,
        expires_at: When | None = None,
        nested: bool = False,
    ) -> tuple[Token, str]:
        """Make a token for this namespace. Gives its record and its secret, which cannot be had again.

        With `nested`, an operator's token also reaches the namespaces inside this one.
        """
        return tokens.add(
            self._scope,
            check_name(name, "The token's name"),
            check_choice(role, Role, "role"),
            teach.check_clearance(self._scope.parts.backend, clearance),
            None if expires_at is None else to_utc(expires_at, "expires_at", through_day=True),
            nested=check_flag(nested, "nested"),
        )

    def tokens(self, *, everywhere: bool = False, ended: bool = False) -> builtins.list[Token]:
        """This namespace's live tokens, or every namespace's. With `ended`, also those expired or revoked."""
        return tokens.listed(
            self._scope, everywhere=check_flag(everywhere, "everywhere"), ended=check_flag(ended, "ended")
        )

    def find_token(self, secret: str) -> Token | None:
        """The live token that has this secret, in whichever namespace, or None."""
        return tokens.find(self._scope, secret) if isinstance(secret, str) else None

    def revoke_token(self, id: str) -> Token:
        """End one of this namespace's tokens. A running server refuses it from its next request."""
        return tokens.revoke(self._scope, check_name(id, "id"))

    def _remember(self, drafts: Sequence[Draft]) -> builtins.list[Note]:
        written = remember.remember(self._scope, drafts)
        with remember.once_stored():
            return hold.with_notices(self._scope, written)

    def _cleared(self, clearance: Iterable[str] | None) -> Scope:
        if clearance is None:
            return self._scope
        return replace(self._scope, clearance=teach.check_clearance(self._scope.parts.backend, clearance))


def recall_for_message(store: Store, message: str, *, k: int, budget: int) -> Recall:
    """For the adapters: a recall for a person's message, which may be of any length."""
    k, budget = check_count(k, "k", least=0, most=MAX_K), check_count(budget, "budget", least=0)
    return recall.recall(store._scope, recall.Question(message, k, budget, store._scope.moment()))


def announce_for_others(store: Store, within: tuple[str, ...]) -> None:
    """For the server: its webhook is also told of requests that were left by processes which have none."""
    store._scope.parts.announcer.adopt(within)


def send_owed(url: str, webhook: Mapping[str, str]) -> None:
    """For the process that outlives a short one: send what its webhook is due, with the first retries."""
    with open(url, config={}, create=False) as store:
        Outbox(store._scope, parse_webhook(webhook)).finish()


def _check_agent(agent: str | None) -> str | None:
    return None if agent is None else check_name(agent, "agent")


def _check_request_id(request_id: str | None) -> str:
    if request_id is None:
        raise InputError(
            "There is no request: the call was allowed, was a dry run, or is one that nothing can approve."
        )
    return check_name(request_id, "request_id")


def _checked(records: object) -> Iterator[Found]:
    for record in records if isinstance(records, Iterable) else [records]:
        if not isinstance(record, Item | Origin | Notice):
            raise InputError("Pass heedful.formats.read(path) to import a file, or use remember_many for dicts.")
        yield record


@forking.postponed()
def open(
    url: str | os.PathLike[str] | None = None,
    *,
    namespace: str | Sequence[str] | None = None,
    clearance: Iterable[str] | None = None,
    on_unlabelled: str = "repair",
    embedder: str | Embedder | EmbedFunction | None = None,
    model_dir: str | os.PathLike[str] | None = None,
    detectors: DetectorChoice | Iterable[DetectorChoice] | None = None,
    judge: str | None = None,
    judge_sees_withheld: bool | None = None,
    config: Config | None = None,
    unmatched: str | None = None,
    reads_need_grants: bool | None = None,
    observe: bool | None = None,
    trail_days: int | None = None,
    guesses: str | None = None,
    rules_file: str | os.PathLike[str] | None = None,
    frame_policy: str = "gate",
    corroborating_authorities: Iterable[str] | None = None,
    cross_project_authorities: Iterable[str] | None = None,
    create: bool = True,
    read_only: bool = False,
    clock: Callable[[], datetime] | None = None,
    on_request: OnRequest | None = None,
) -> Store:
    """Open a store: a path, ":memory:" or a postgresql:// URL. By default, HEEDFUL_STORE or the user's data folder.

    `clearance` names the sensitive kinds that this reader is shown. `on_unlabelled` is repair, quarantine or reject.
    `model_dir` is a folder to read the local model from, instead of downloading it.
    `detectors` and the `judge`, such as "openai:MODEL@URL", add to the built-in ones (docs/teaching.md).
    `frame_policy` is gate or always_soft; the two lists of authorities say whose reconciliations are trusted.
    `config` is a heedful.toml, with tools' declarations and defaults for the five settings after it (docs/acting.md).
    `rules_file` is a YAML file of triggers for this namespace's rules (docs/rules.md).
    `on_request` is called with each new request, masked, on a thread of its own (docs/operating.md).
    `read_only` is for checking or copying a backup: nothing is written, and an older file is not upgraded.
    """
    acting = acting_settings(
        config,
        unmatched=unmatched,
        reads_need_grants=reads_need_grants,
        observe=observe,
        trail_days=trail_days,
        guesses=guesses,
    )
    names = DEFAULT_NAMESPACE if namespace is None else check_namespace(namespace)
    settings = Settings(
        rules_file=None if rules_file is None else follow.named(check_file(rules_file, "rules_file"), names),
        acting=acting,
        on_unlabelled=check_choice(on_unlabelled, OnUnlabelled, "on_unlabelled"),
        frames=check_frame_settings(frame_policy, corroborating_authorities, cross_project_authorities),
    )
    own_detectors, own_judge = choose_detectors(detectors), choose_judge(judge, judge_sees_withheld)
    reader = models.load(None if model_dir is None else Path(model_dir))
    embedding = choose_embedding(embedder, reader)

    announcer = Announcer(on_request, None if read_only else acting.webhook)
    location = default_store() if url is None else url

    backend = backends.connect(location, create=create, read_only=check_flag(read_only, "read_only"))
    with ExitStack() as on_failure:
        on_failure.callback(backend.close)
        with backend.read() as transaction:
            salt = str(meta.get(transaction, "salt")).encode()
        cleared = teach.check_clearance(backend, clearance)
        on_failure.pop_all()
    clock = clock or (lambda: datetime.now(UTC))
    parts = Parts(
        backend, settings, reader, Detectors(reader, own_detectors), embedding, clock, salt, announcer, judge=own_judge
    )
    scope = Scope(parts, names, cleared)
    announcer.open(scope, None if location == ":memory:" else str(location) if "://" in str(location) else backend.name)
    return Store(scope, owns_backend=True)


def scan(text: str) -> tuple[Finding, ...]:
    """What the detectors find in a text. Nothing is stored."""
    check_text(text, "The text", MAX_NOTE, allow_empty=True)
    return Detection(models.load()).find([text])[0] if text.strip() else ()
