"""The harness's side of the sealed conversation."""

import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import Any

import numpy as np

from harness.errors import CellFailure
from harness.execution.diagnosis import advice_on_limits
from harness.execution.limits import Limits, Watchdog, out_of_memory
from harness.execution.replies import SEE_PROTOCOL, Question, add_checked_answers, checked_hello
from harness.execution.requests import Requests
from harness.results.forecasts import Answers
from harness.runtimes.runtime import Session
from harness.suites.blocks import asked_windows
from harness.suites.task import Task
from netts_protocol import VERSION, Setup
from netts_protocol.framing import Frame, FrameError, StrayOutput, read_frame, write_frame

_REPLY_TYPES = {"hello": "hello", "fit": "fitted", "forecast": "forecasts"}
_FIXES = {
    "parameter": "Change the --param",
    "memory": "It ran out of memory: raise --memory, or use a device with more",
}
_SIGNALS = {128 + number: number.name for number in signal.Signals}


class Skipped(Exception):
    """The entry says that it cannot do the task."""


class Conversation:
    """`seconds` adds up the time spent waiting for each type of request.

    `context_steps` has the fewest and the most steps that a window was sent.
    """

    def __init__(self, session: Session, watchdog: Watchdog, limits: Limits, task: Task) -> None:
        self.seconds = dict.fromkeys(_REPLY_TYPES, 0.0)
        self.context_steps: list[int] = []
        self._session, self._watchdog, self._limits, self._task = session, watchdog, limits, task

    def greet(self, setup: Setup) -> dict[str, Any]:
        reply = self._ask(Frame({"type": "hello", "protocol": VERSION, **asdict(setup)}))
        return checked_hello(reply.header, setup)

    def forecasts(self, requests: Requests, levels: tuple[float, ...]) -> Iterator[Answers]:
        """The answers at each origin. No request is sent before the last one is answered."""
        if requests.capabilities.fit:
            self._ask(requests.fit())
        windows, coming = self._task.definition.windows, self._questions(requests, levels)
        ready = deque(islice(coming, 1))
        for origin in windows.origins:
            answers = Answers.unasked(len(self._task.panel.names), len(levels), windows.horizon)
            while ready and ready[0][0].origin == origin:
                question, request = ready.popleft()
                # The next request is encoded while the entry works, and stays here until its turn.
                reply = self._ask(
                    request, question.max_reply_bytes, lambda: ready.extend(islice(coming, 1))
                )
                add_checked_answers(answers, reply.payload, question)
            yield answers

    def _questions(
        self, requests: Requests, levels: tuple[float, ...]
    ) -> Iterator[tuple[Question, Frame]]:
        windows, names = self._task.definition.windows, self._task.panel.names
        asked, first_window = asked_windows(self._task), 0
        if requests.channels > 1:
            asked = np.broadcast_to(asked.any(axis=0), asked.shape)
        for origin, series in zip(windows.origins, map(np.flatnonzero, asked.T), strict=True):
            if not len(series):
                continue
            steps = requests.context_steps(series, origin)
            seen = [*self.context_steps, int(steps.min()), int(steps.max())]
            self.context_steps = [min(seen), max(seen)]
            for rows in requests.shares(series, origin):
                question = Question(
                    first_window, names, rows, origin, windows.horizon, levels, requests.channels
                )
                yield question, requests.forecast(rows, origin, first_window)
                first_window += len(rows) // requests.channels

    def stop(self) -> None:
        if failure := self._watchdog.breach():
            raise failure
        with suppress(OSError):
            write_frame(self._session.requests, Frame({"type": "stop"}))

    def _ask(
        self, request: Frame, max_payload: int = 0, meanwhile: Callable[[], None] = lambda: None
    ) -> Frame:
        kind, began = request.header["type"], time.perf_counter()
        with self._watchdog.waiting(kind, self._limits.seconds(kind, len(self._task.panel.names))):
            # If the entry is gone, what it last wrote says more than the broken pipe.
            with suppress(OSError):
                write_frame(self._session.requests, request)
            meanwhile()
            try:
                reply = read_frame(self._session.replies, max_payload)
            except EOFError:
                raise self._death(kind) from None
            except StrayOutput as error:
                raise CellFailure(
                    f"it printed to stdout: it {error}",
                    "Print to stderr, because stdout carries only frames",
                ) from None
            except FrameError as error:
                raise CellFailure(
                    f"its answer to the {kind} request is malformed or too long: {error}",
                    SEE_PROTOCOL,
                ) from None
        self.seconds[kind] += time.perf_counter() - began
        self._check_type(reply.header, kind)
        return reply

    def _death(self, request: str) -> CellFailure:
        ending = self._session.wait(5)
        if self._watchdog.verdict:
            return self._watchdog.verdict
        if ending is None:
            return CellFailure(f"it closed stdout during the {request} request", SEE_PROTOCOL)
        if ending.out_of_memory:
            return out_of_memory(self._watchdog.memory_limit)
        name = _SIGNALS.get(ending.status)
        how = f"was killed by {name}" if name else f"exited with status {ending.status}"
        # The kernel does not always tell the engine that a kill was for memory.
        memory = "It probably ran out of memory: raise --memory, or free some on the machine"
        last_words = self._watchdog.log.last_line()
        return CellFailure(
            f"it crashed: it {how} during the {request} request"
            + (f", after logging {last_words!r:.300}" if last_words else ""),
            memory if name == "SIGKILL" else self._fix_for(last_words),
        )

    def _check_type(self, header: dict[str, Any], request: str) -> None:
        given = header.get("message")
        message = " ".join(given[:1000].split()).rstrip(".") if isinstance(given, str) else "?"
        if header["type"] == "skip" and request != "forecast":
            raise Skipped(message)
        if header["type"] == "error":
            known = (fix for cause, fix in _FIXES.items() if cause == header.get("cause"))
            fix = next(known, self._fix_for(message))
            raise CellFailure(f"it failed in the {request} request: {message}", fix)
        if header["type"] != _REPLY_TYPES[request]:
            raise CellFailure(
                f"it answered the {request} request with {header['type']!r:.40}", SEE_PROTOCOL
            )

    def _fix_for(self, error_text: str) -> str:
        advice = advice_on_limits(error_text) if self._session.isolated else None
        return advice or "Fix the model; its log has the details"
