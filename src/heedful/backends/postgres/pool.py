"""Pooled connections.

psycopg_pool connects in background threads, so it turns a refused login or a stopped server into a timeout with no
cause, and after a fork it hands the child its parent's connection. Here the caller connects, so it hears the cause at
once, and the next call tries afresh.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus

from heedful.core.errors import StoreError

Connection = psycopg.Connection[Any]


class ExhaustedError(psycopg.OperationalError):
    """Every connection stayed in use for as long as the caller would wait."""


class Pool:
    def __init__(self, connect: Callable[[], Connection], size: int, patience: float) -> None:
        self._connect = connect
        self._size = size
        self._patience = patience
        self._closed = False
        self._inherited: list[Connection] = []
        self._start()

    @contextmanager
    def connection(self, begin: str) -> Iterator[Connection]:
        """A connection on which `begin` has run. If its transaction is left open, it is rolled back."""
        if self._process != os.getpid():
            # After a fork the parent's connections must be neither used nor closed.
            self._inherited += self._idle
            self._start()
        if self._closed:
            raise StoreError("This store is closed. Open it again with heedful.open.")
        if not self._places.acquire(timeout=self._patience):
            raise ExhaustedError
        try:
            connection = self._begun(begin)
            try:
                yield connection
            finally:
                self._give_back(connection)
        finally:
            self._places.release()

    def close(self) -> None:
        self._closed = True
        while self._process == os.getpid() and (connection := self._take()):
            connection.close()

    def _start(self) -> None:
        self._idle: list[Connection] = []
        self._places = threading.Semaphore(self._size)
        self._process = os.getpid()

    def _take(self) -> Connection | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _begun(self, begin: str) -> Connection:
        while True:
            waiting = self._take()
            connection = waiting or self._connect()
            try:
                connection.execute(begin)
            except BaseException as error:
                # One that died while it waited, as in a restart, has done nothing yet, so another can stand in.
                died_waiting = waiting is not None and isinstance(error, psycopg.Error) and connection.broken
                connection.close()
                if not died_waiting:
                    raise
            else:
                return connection

    def _give_back(self, connection: Connection) -> None:
        if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with suppress(psycopg.Error):
                connection.execute("ROLLBACK")
        if connection.info.transaction_status != TransactionStatus.IDLE:
            connection.close()
            return
        self._idle.append(connection)
        if self._closed:
            self.close()
