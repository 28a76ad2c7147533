"""Advances a paused session, and collects the results."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from carom import accuracy, arrays, errors, failed_batches
from carom.failed_batches import FailedBatch
from carom.messages import Fields, to_message
from carom.progress import Progress, ProgressMeter
from carom.transport import Transport
from carom.v1 import sessions_pb2, state_pb2

# True passes every event.
Filter: TypeAlias = "bool | Fields | state_pb2.EventFilter | None"
Stop = Literal["ticks", "event", "rest"]

_STOPS: dict[int, Stop] = {
    sessions_pb2.StepResponse.TICKS: "ticks",
    sessions_pb2.StepResponse.EVENT: "event",
    sessions_pb2.StepResponse.REST: "rest",
}


@dataclass(frozen=True)
class StepResult:
    epoch: int
    tick: int
    ticks_done: int
    stop: Stop
    events: arrays.Events = field(repr=False)
    events_dropped: int
    # The first event that passed `until_event`, as a row like those of `events`.
    stop_event: np.void | None
    # How often a work budget ran out, and what kinds of work that cut short.
    cut_short: int = 0
    shortfalls: tuple[str, ...] = ()
    pinches: int = 0
    # The deepest overlap at the end of any tick, as a share of a diameter.
    worst_overlap: float = 0.0
    # Scheduled batches that were not applied: the first 64, and how many in all.
    failed_batches: tuple[FailedBatch, ...] = ()
    failed_batch_count: int = 0
    # The events of the types strike, rest, message and print, if the filter names them.
    notices: tuple[state_pb2.Event, ...] = field(default=(), repr=False)


class Run:
    """What `Session.run` has gathered: a tick, a time and a sample for each time that it measured."""

    def __init__(self, tick_rate: float) -> None:
        self.stop: Stop | Literal["interrupted"] = "interrupted"
        self.events_dropped = 0
        self.cut_short = 0
        self.pinches = 0
        self.worst_overlap = 0.0
        self.failed_batches: list[FailedBatch] = []
        self.failed_batch_count = 0
        self.notices: list[state_pb2.Event] = []
        self._tick_rate = tick_rate
        # One list, so that Ctrl-C cannot leave a tick without its sample.
        self._measured: list[tuple[int, Any]] = []
        self._events = [arrays.events_from()]

    @property
    def ticks(self) -> arrays.Ids:
        return np.array([tick for tick, _ in self._measured], np.uint64)

    @property
    def times(self) -> arrays.Floats:
        return self.ticks.astype(np.float64) / self._tick_rate

    @property
    def samples(self) -> list[Any]:
        return [sample for _, sample in self._measured]

    @property
    def events(self) -> arrays.Events:
        if len(self._events) > 1:
            self._events = [np.concatenate(self._events)]
        return self._events[0]

    def __repr__(self) -> str:
        return (
            f"<carom.Run of {len(self._measured)} samples and {len(self.events)} events, stop={self.stop!r}>"
        )


def step_request(
    session: str, ticks: int, events: Filter, until_event: Filter, until_rest: bool
) -> sessions_pb2.StepRequest:
    fields: dict[str, Any] = {"session": session, "ticks": arrays.count("ticks", ticks)}
    for name, wanted in (("events", events), ("until_event", until_event)):
        fields[name] = ({} if wanted else None) if isinstance(wanted, bool | np.bool_) else wanted
    request = to_message(sessions_pb2.StepRequest, {**fields, "until_rest": until_rest})
    # An array is far quicker to read than messages, but has no notices.
    request.event_array = not any(map(arrays.is_notice, request.events.types))
    return request


def step(
    transport: Transport, request: sessions_pb2.StepRequest, meter: ProgressMeter, done_before: int
) -> StepResult:
    chunks, dropped, report = [], 0, state_pb2.StepReport()
    messages: list[state_pb2.Event] = []
    try:
        with contextlib.closing(transport.stream("Sessions/Step", request)) as replies:
            for reply in replies:
                chunks.append(reply.event_array)
                messages += reply.events
                dropped += reply.events_dropped
                report = reply.report
                meter.update(done_before + reply.ticks_done)
    except KeyboardInterrupt:
        # The server runs steps in order, so an empty step returns only once the cancelled one has stopped.
        with contextlib.suppress(errors.Error):
            list(transport.stream("Sessions/Step", sessions_pb2.StepRequest(session=request.session)))
        raise
    finally:
        # Warn even if the step failed, as it does when a rule's reset drops the scheduled batches.
        failed = failed_batches.from_messages(report.failed_batches)
        failed_batches.warn(failed, report.failed_batch_count)
    stop_event = arrays.events_from_messages([reply.stop_event])[0] if reply.HasField("stop_event") else None
    plain = (each for each in messages if not arrays.is_notice(each.type))
    events = arrays.events_from(*chunks) if request.event_array else arrays.events_from_messages(plain)
    accuracy.warn_of_shortfalls(report.shortfalls)
    return StepResult(
        reply.epoch,
        reply.tick,
        reply.ticks_done,
        _STOPS[reply.stop],
        events,
        dropped,
        stop_event,
        report.cut_short,
        tuple(each.what for each in report.shortfalls),
        report.pinches,
        report.worst_overlap,
        failed,
        report.failed_batch_count,
        tuple(each for each in messages if arrays.is_notice(each.type)),
    )


def run(
    transport: Transport,
    request: sessions_pb2.StepRequest,
    into: Run,
    first_tick: int,
    every: int,
    sample: Callable[[], Any],
    progress: Progress,
) -> None:
    """Splits the request into steps of `every` ticks, and samples before the first and after each."""
    into._measured.append((first_tick, sample()))
    done, total = 0, request.ticks
    stop: Stop = "ticks"
    with ProgressMeter(progress, total) as meter:
        while done < total and stop == "ticks":
            request.ticks = min(every, total - done)
            result = step(transport, request, meter, done)
            done, stop = done + result.ticks_done, result.stop
            if len(result.events):
                into._events.append(result.events)
            into.notices += result.notices
            into.events_dropped += result.events_dropped
            into.cut_short += result.cut_short
            into.pinches += result.pinches
            into.worst_overlap = max(into.worst_overlap, result.worst_overlap)
            into.failed_batches += result.failed_batches
            into.failed_batch_count += result.failed_batch_count
            if result.ticks_done:
                into._measured.append((result.tick, sample()))
    into.stop = stop
