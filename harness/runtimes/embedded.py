"""A user's own Python object, served by a thread of this process. Nothing isolates it."""

import copy
import socket
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from typing import IO

from harness.catalog.entries import PythonObject, Source
from harness.runtimes.process import ProcessRuntime
from harness.runtimes.runtime import Exit, Launch, Session
from harness.runtimes.watched_params import WatchedParams
from netts_protocol.entry import Served
from netts_protocol.messages import Capabilities, Setup
from netts_protocol.serve import serve

Log = Callable[[bytes], None]


@contextmanager
def _logging_errors(log: Log) -> Iterator[None]:
    """A thread has no stderr of its own to serve as its log."""
    try:
        yield
    except Exception:
        log(traceback.format_exc().encode(errors="replace"))
        raise


class _Logged(Served):
    log: Log

    def fit(self, payload: bytes, validation_steps: int) -> None:
        with _logging_errors(self.log):
            super().fit(payload, validation_steps)

    def forecast(self, payload: bytes) -> bytes:
        with _logging_errors(self.log):
            return super().forecast(payload)


class EmbeddedSession:
    isolated = False
    weights: str | None = None

    def __init__(self, source: PythonObject, log: Log) -> None:
        self._source, self._log = source, log
        self._socket, theirs = socket.socketpair()
        self.requests: IO[bytes] = self._socket.makefile("wb")
        self.replies: IO[bytes] = self._socket.makefile("rb")
        self._thread = threading.Thread(target=self._serve, args=(theirs,), daemon=True)
        self._thread.start()

    def _serve(self, end: socket.socket) -> None:
        with suppress(OSError), end, end.makefile("rb") as requests, end.makefile("wb") as replies:
            serve(self._load, requests, replies)

    def _load(self, setup: Setup) -> Served:
        # A fresh one for each cell, since other configs hold this one's test data.
        given, read = self._source.forecaster, self._source.params_read
        with _logging_errors(self._log):
            if self._source.takes_setup:
                adapter = given(replace(setup, params=WatchedParams(setup.params, read)))
            else:
                adapter = given() if isinstance(given, type) else copy.deepcopy(given)
        if setup.task.context is None and not hasattr(adapter, "lookback"):
            read.add("lookback")  # the SDK reads it on the adapter's behalf
        flags = {f.name: getattr(adapter, f.name, False) is True for f in fields(Capabilities)}
        served = _Logged(adapter, Capabilities(**flags | {"fit": hasattr(adapter, "fit")}), setup)
        served.log = self._log
        return served

    def memory_in_use(self) -> int:
        return 0

    def wait(self, seconds: float) -> Exit | None:
        self._thread.join(seconds)
        return None if self._thread.is_alive() else Exit(1)

    def kill(self) -> None:
        """A thread cannot be killed, so it is cut off and ends at its next answer."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._socket, self.replies:
            self.requests.close()


class EmbeddedRuntime(ProcessRuntime):
    name = "python"

    def isolation(self) -> list[str]:
        return []

    def prepare(self, source: Source) -> None:
        pass

    @contextmanager
    def start(self, launch: Launch) -> Iterator[Session]:
        assert isinstance(launch.source, PythonObject)
        session = EmbeddedSession(launch.source, launch.log)
        try:
            yield session
        finally:
            session.close()
