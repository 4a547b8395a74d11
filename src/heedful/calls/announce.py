"""Telling people that a request waits, on threads of their own, so that no decision waits for a receiver.

What a webhook is still owed is kept on each request's row. Any process with the same webhook can send it, a retry
outlasts the process that failed, and what `forget` withdraws is never sent.
"""

import atexit
import hashlib
import inspect
import json
import logging
import os
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta

from heedful.backends.protocol import Transaction
from heedful.backends.tables import requests, trail
from heedful.calls import approvals, webhook
from heedful.core import forking
from heedful.core.calls import Request
from heedful.core.errors import InputError, StoreError
from heedful.core.namespaces import Namespace, encode_namespace, span_of
from heedful.core.scope import Scope
from heedful.core.settings import Webhook

OnRequest = Callable[[Request], object]

RETRY_SECONDS = (5, 30, 300, 1_800, 7_200, 18_000, 36_000, 50_400, 72_000, 86_400)
_SOON = timedelta(minutes=1)
"""A process that ends leaves a sender behind for what is due by then."""
_CLAIM = timedelta(seconds=3 * webhook.TIMEOUT_SECONDS)
_ADOPTED_FOR = timedelta(hours=1)
_LOOK_SECONDS = 2
# A command that ends at once would be cut off in mid-send, and the receiver would then be told twice.
_START_SECONDS = 0.3
_CLOSING_SECONDS = 2
_NOWHERE, _EVERYWHERE = ("", ""), ("[", "]")

_log = logging.getLogger(__name__)


class Outbox:
    """What one webhook is owed."""

    def __init__(self, scope: Scope, hook: Webhook) -> None:
        self._scope, self._hook = replace(scope, clearance=frozenset()), hook
        self.id = hashlib.sha256(scope.parts.salt + hook.url.encode()).hexdigest()[:32]
        self.adopted = _NOWHERE
        self._sending: tuple[Request, int] | None = None

    @forking.postponed()
    def due_in(self) -> timedelta | None:
        with self._scope.parts.backend.read() as transaction:
            found = self._next(transaction)
        return found[1] - datetime.now(UTC) if found else None

    def send_due(self) -> None:
        # Looking first spares an idle process the lock for writing.
        while (left := self.due_in()) is not None and left <= timedelta():
            if claimed := self._claim():
                self._settle(*claimed, webhook.send(self._hook, claimed[0]))

    def finish(self) -> None:
        """Send what is due, and retry for as long as a try is due soon."""
        while (left := self.due_in()) is not None and left < _SOON:
            time.sleep(min(max(left.total_seconds(), 0), _LOOK_SECONDS))
            self.send_due()

    @forking.postponed()
    def give_back(self) -> None:
        """Make a try that is being cut off due again."""
        if sending := self._sending:
            with self._at_its_home(sending[0]) as transaction:
                requests.schedule(transaction, sending[0].id, self.id, datetime.now(UTC), sending[1])

    def _at_its_home(self, request: Request) -> AbstractContextManager[Transaction]:
        return self._scope.parts.backend.write(request.namespace, nested=False, durable=False)

    def _next(self, transaction: Transaction) -> tuple[Request, datetime, int] | None:
        since = datetime.now(UTC) - _ADOPTED_FOR
        return requests.next_to_announce(transaction, self.id, self.adopted, since, self._scope.now())

    @forking.postponed()
    def _claim(self) -> tuple[Request, int] | None:
        """Other processes leave it alone until this try must have ended."""
        with self._scope.parts.backend.read() as transaction:
            if (seen := self._next(transaction)) is None:
                return None
        with self._at_its_home(seen[0]) as transaction:
            found, now = self._next(transaction), datetime.now(UTC)
            if found is None or found[1] > now or found[0].namespace != seen[0].namespace:
                return None
            request, _, tries = found
            requests.schedule(transaction, request.id, self.id, now + _CLAIM, tries)
            self._sending = request, tries
            return approvals.present(self._scope, transaction, request), tries

    @forking.postponed()
    def _settle(self, request: Request, tries: int, failure: webhook.Failure | None) -> None:
        due, self._sending = None, None
        if failure and not failure.is_final and tries < len(RETRY_SECONDS):
            seconds = max(RETRY_SECONDS[tries] * random.uniform(0.9, 1.1), failure.retry_after)
            due = datetime.now(UTC) + timedelta(seconds=seconds)
        with self._at_its_home(request) as transaction:
            # The request may have been erased meanwhile, with its namespace's trail.
            home, now = encode_namespace(request.namespace), self._scope.now()
            if failure and requests.get(transaction, (home, home), request.id, now):
                detail = {"cause": failure.cause, "next_try": due}
                trail.record(transaction, home, now, "webhook_failed", subject=request.id, detail=detail)
            requests.schedule(transaction, request.id, self.id, due, tries + 1)
        if failure:
            _log.warning("The webhook was not told of request %s: %s.", request.id, failure.cause)


class Announcer:
    def __init__(self, on_request: OnRequest | None, hook: Webhook | None) -> None:
        if on_request is not None and not callable(on_request):
            raise InputError("on_request must be a function that takes a request.")
        self._on_request, self._hook = on_request, hook
        self._outbox: Outbox | None = None
        self._location: str | None = None
        self._process: int | None = None
        self._is_closed = self._has_news = False
        self.is_wanted = bool(on_request or hook)

    @property
    def webhook_id(self) -> str | None:
        return self._outbox.id if self._outbox else None

    def open(self, scope: Scope, location: str | None) -> None:
        """`location` is where another process would open the store, if one can."""
        self._outbox, self._location = Outbox(scope, self._hook) if self._hook else None, location
        if self.is_wanted:
            self._start()
            atexit.register(self.close)

    def adopt(self, namespace: Namespace) -> None:
        if self._outbox:
            self._outbox.adopted = span_of(encode_namespace(namespace), nested=True) if namespace else _EVERYWHERE
            self._start()

    def tell(self, request: Request | None) -> None:
        if request is None:
            return
        self._start()
        self._has_news = True
        self._wake.set()
        if self._on_request:
            self._untold.append(request)
            self._to_tell.release()

    def close(self) -> None:
        if self._is_closed or self._process != os.getpid():
            return
        self._is_closed = True
        atexit.unregister(self.close)
        self._wake.set()
        self._to_tell.release()
        deadline = time.monotonic() + _CLOSING_SECONDS
        can_hand_over = self._location is not None and not getattr(sys, "frozen", False)
        for name, thread in self._threads.items():
            if thread is not threading.current_thread() and not (name == "webhook" and can_hand_over):
                thread.join(max(deadline - time.monotonic(), 0))
        if can_hand_over:
            with suppress(StoreError, OSError):
                self._hand_over()

    def _start(self) -> None:
        """Again after a fork, which keeps no threads."""
        if self._process == os.getpid():
            return
        self._wake, self._to_tell, self._untold = threading.Event(), threading.Semaphore(0), deque[Request]()
        jobs = {"on_request": self._on_request and self._call_back, "webhook": self._outbox and self._send}
        self._threads = {
            name: threading.Thread(target=job, name=f"heedful {name}", daemon=True) for name, job in jobs.items() if job
        }
        self._process = os.getpid()
        for thread in self._threads.values():
            thread.start()

    def _call_back(self) -> None:
        while self._to_tell.acquire() and self._untold and self._on_request:
            request = self._untold.popleft()
            try:
                if inspect.iscoroutine(result := self._on_request(request)):
                    import asyncio  # Slow to load.

                    asyncio.run(result)
            except Exception:
                _log.exception("on_request failed for request %s, which still waits.", request.id)

    def _send(self) -> None:
        if self._location:
            time.sleep(_START_SECONDS)
        while self._outbox and not (self._is_closed and self._location):
            is_last = self._is_closed
            try:
                self._outbox.send_due()
            except StoreError as error:
                _log.log(logging.DEBUG if self._is_closed else logging.WARNING, "The webhook must wait. %s", error)
            if is_last:
                return
            self._wake.wait(_LOOK_SECONDS)
            self._wake.clear()

    def _hand_over(self) -> None:
        if not (self._outbox and self._hook):
            return
        self._outbox.give_back()
        left = self._outbox.due_in()
        if left is None or left > (_SOON if self._has_news else timedelta()):
            return
        import subprocess

        # The secret and a database's password go by a pipe, where no list of processes shows them.
        command, nowhere = [sys.executable, "-P", "-m", "heedful.cli.sender"], subprocess.DEVNULL
        sender = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, start_new_session=True
        )
        if sender.stdin:
            with sender.stdin:
                sender.stdin.write(json.dumps({"url": self._location, "webhook": asdict(self._hook)}).encode())
        with suppress(RuntimeError):  # Python starts no thread while it exits, and then has no child to reap.
            threading.Thread(target=sender.wait, daemon=True).start()
