"""Advances a paused session, and collects the results."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from carom import accuracy, arrays, commands, errors, failed_batches, forces
from carom.failed_batches import FailedBatch
from carom.messages import Fields, to_message
from carom.progress import Progress, ProgressMeter
from carom.reprs import counted
from carom.state import State
from carom.transport import Transport
from carom.v1 import command_pb2, sessions_pb2, state_pb2

# True passes every event.
Filter: TypeAlias = "bool | Fields | state_pb2.EventFilter | None"
Commands: TypeAlias = "Sequence[command_pb2.Command | Fields] | command_pb2.Command | Fields"
Stop = Literal["ticks", "event", "rest"]

_STOPS: dict[int, Stop] = {
    sessions_pb2.StepResponse.TICKS: "ticks",
    sessions_pb2.StepResponse.EVENT: "event",
    sessions_pb2.StepResponse.REST: "rest",
}


@dataclass(frozen=True, repr=False)
class StepResult:
    epoch: int
    tick: int
    ticks_done: int
    stop: Stop
    events: arrays.Events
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
    notices: tuple[state_pb2.Event, ...] = ()
    # One for each of the step's commands.
    results: tuple[command_pb2.CommandResult, ...] = ()
    # After the last tick, if they were asked for.
    state: State | None = None
    colliders: dict[str | int, forces.ColliderState] | None = None
    # The session's tick as the step ended. It differs from `tick` if the last tick has reset the session.
    present_tick: int = 0

    def __repr__(self) -> str:
        done = f"{counted(self.ticks_done, 'tick')} to tick {self.tick}"
        state = "" if self.state is None else f", state of {counted(len(self.state), 'particle')}"
        return f"<carom.StepResult of {done}, {_outcome(self)}{state}>"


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
        # Evenly spaced ticks make one range, so that a run without samples does not grow.
        self._ticks: list[range] = []
        self._samples: list[Any] = []
        self._events = [arrays.events_from()]

    @property
    def ticks(self) -> arrays.Ids:
        return np.array([tick for ticks in self._ticks for tick in ticks], np.uint64)

    @property
    def times(self) -> arrays.Floats:
        return self.ticks.astype(np.float64) / self._tick_rate

    @property
    def samples(self) -> list[Any]:
        return self._samples[: sum(map(len, self._ticks))]

    @property
    def events(self) -> arrays.Events:
        if len(self._events) > 1:
            self._events = [np.concatenate(self._events)]
        return self._events[0]

    def __repr__(self) -> str:
        span = f" from tick {self._ticks[0][0]} to {self._ticks[-1][-1]}" if self._ticks else ""
        noun = "sample" if self._samples else "frame"
        return f"<carom.Run of {counted(sum(map(len, self._ticks)), noun)}{span}, {_outcome(self)}>"

    def _add(self, tick: int, every: int, samples: list[Any]) -> None:
        # The tick goes last, so that Ctrl-C cannot leave one without its sample.
        self._samples += samples
        if self._ticks and tick == self._ticks[-1][-1] + every:
            self._ticks[-1] = range(self._ticks[-1].start, tick + 1, every)
        else:
            self._ticks.append(range(tick, tick + 1))


def _outcome(result: StepResult | Run) -> str:
    """Why it stopped, its events, and whatever was amiss."""
    counts = ("events_dropped", "cut_short", "pinches", "failed_batch_count")
    amiss = "".join(f", {name}={value}" for name in counts if (value := getattr(result, name)))
    return f"stop={result.stop!r}, {counted(len(result.events) + len(result.notices), 'event')}{amiss}"


def step_request(
    session: str, ticks: int, events: Filter, until_event: Filter, until_rest: bool, **more: Any
) -> sessions_pb2.StepRequest:
    fields: dict[str, Any] = {"events": events, "until_event": until_event, "until_rest": until_rest, **more}
    for name in ("events", "until_event"):
        if isinstance(fields[name], bool | np.bool_):
            fields[name] = {} if fields[name] else None
    if isinstance(fields.get("commands"), Mapping | command_pb2.Command):
        fields["commands"] = [fields["commands"]]
    # A controller makes thousands of these a second, so what has its default is not looked at.
    given = {name: value for name, value in fields.items() if value is not None and value is not False}
    request = to_message(sessions_pb2.StepRequest, given)
    request.session, request.ticks = session, arrays.count("ticks", ticks)
    # An array is far quicker to read than messages, but has no notices.
    request.event_array = not any(map(arrays.is_notice, request.events.types))
    return request


def ask_for_state(
    request: sessions_pb2.StepRequest, columns: bool | str | Iterable[str] | None, colliders: bool
) -> None:
    if not (columns is None or isinstance(columns, bool | np.bool_)):
        request.state.arrays.CopyFrom(arrays.selection(arrays.names("state", columns)))
    elif columns:
        request.state.arrays.SetInParent()
    elif colliders:
        request.state.omit_particles = True
    if colliders:
        request.state.colliders = True


class _Replies:
    """Gathers the replies to a step. Those of a later attempt may repeat some events, and lack others."""

    def __init__(self, as_array: bool, on_progress: Callable[[int], object]) -> None:
        self.last = sessions_pb2.StepResponse()
        self.state: list[sessions_pb2.GetStateResponse] = []
        self._as_array = as_array
        self._on_progress = on_progress
        # The place of each page's first event among the step's, and the page.
        self._pages: list[tuple[int, Any]] = []

    def add(self, reply: sessions_pb2.StepResponse) -> None:
        self.last = reply
        start = reply.events_before
        while self._pages and self._pages[-1][0] >= start:
            self._pages.pop()
        if self._pages:
            first, page = self._pages[-1]
            self._pages[-1] = first, page[: start - first]
        if self._as_array and (rows := reply.event_array.rows):
            self._pages.append((start, np.frombuffer(rows, arrays.EVENT_DTYPE)))
        elif reply.events:
            self._pages.append((start, reply.events[:]))
        if reply.HasField("state"):
            self.state.append(reply.state)
        self._on_progress(reply.ticks_done)

    def events(self) -> tuple[arrays.Events, tuple[state_pb2.Event, ...], int]:
        """The events about particles, the notices, and how many of either are missing."""
        last, pages = self.last, [page for _, page in self._pages]
        in_last = len(last.events) + len(last.event_array.rows) // arrays.EVENT_DTYPE.itemsize
        missing = last.events_before + in_last + last.events_dropped - sum(map(len, pages))
        if self._as_array:
            return arrays.join_bytes((page.data for page in pages), arrays.EVENT_DTYPE), (), missing
        messages = [event for page in pages for event in page]
        plain = arrays.events_from_messages(each for each in messages if not arrays.is_notice(each.type))
        return plain, tuple(each for each in messages if arrays.is_notice(each.type)), missing


def step(
    transport: Transport, request: sessions_pb2.StepRequest, meter: ProgressMeter, done_before: int
) -> StepResult:
    reupload = commands.resolve_files(transport, request.commands).reupload if request.commands else None
    replies = _Replies(request.event_array, lambda done: meter.update(done_before + done))
    try:
        transport.step(request, replies.add, replies.state.clear, reupload)
    except KeyboardInterrupt:
        # The server runs steps in order, so an empty step returns only once the cancelled one has stopped.
        with contextlib.suppress(errors.Error):
            check_step(transport, sessions_pb2.StepRequest(session=request.session))
        raise
    finally:
        # Warn even if the step failed, as it does when a rule's reset drops the scheduled batches.
        reply, report = replies.last, replies.last.report
        failed = failed_batches.from_messages(report.failed_batches)
        failed_batches.warn(failed, report.failed_batch_count)
    stop_event = arrays.events_from_messages([reply.stop_event])[0] if reply.HasField("stop_event") else None
    events, notices, dropped = replies.events()
    commands.warn_of_overlap(reply.results)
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
        notices,
        tuple(reply.results),
        State(replies.state) if request.state.HasField("arrays") else None,
        forces.collider_states_in(replies.state) if request.state.colliders else None,
        reply.present_tick,
    )


def check_step(transport: Transport, request: sessions_pb2.StepRequest) -> None:
    """Takes the step with no ticks, which raises an error if the server would refuse it."""
    empty = to_message(sessions_pb2.StepRequest, request)
    empty.ticks = 0
    transport.step(empty, lambda _: None, lambda: None)


def run(
    transport: Transport,
    request: sessions_pb2.StepRequest,
    into: Run,
    first_tick: int,
    every: int,
    sample: Callable[[], list[Any]],
    progress: Progress,
) -> None:
    """Splits the request into steps of `every` ticks, and samples before the first and after each.

    `sample` returns a list of one sample to keep, or none.
    """
    into._add(first_tick, every, sample())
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
                into._add(result.present_tick, every, sample())
    into.stop = stop
