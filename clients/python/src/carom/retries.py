"""The retry policy: which failed calls are repeated, and which error the caller finally gets."""

from __future__ import annotations

import enum
import math
import time

from carom import errors
from carom.v1 import step_many_pb2

# In seconds: how long a lost server is waited for, which covers a restart, and the delay between attempts.
RETRY_FOR = 30.0
RETRY_DELAY = 0.05
# Seconds to wait for a failing store. That covers a brief fault, and reports a full disk soon.
STORE_RETRY_FOR = 2.0
# The server remembers a request id for 120 s. A later retry might take effect a second time.
MAX_RETRY_AGE = 90.0

_NOTHING_DONE = "; nothing was done"
_OUTCOME_UNKNOWN = "the outcome is unknown"
_TRANSIENT = (errors.Unavailable, errors.UnknownOutcome)
_AMBIGUOUS = (*_TRANSIENT, errors.DeadlineExceeded, errors.Internal)
# Errors that leave an earlier attempt's outcome open. The last two can precede the lookup of the request id.
_INCONCLUSIVE = (*_AMBIGUOUS, errors.Unauthenticated, errors.ResourceExhausted)


class Effect(enum.Enum):
    NONE = enum.auto()
    # Applied once however often it is sent, as a request with an id is.
    AT_MOST_ONCE = enum.auto()
    # Applied each time that it is sent, so it is never retried once sent.
    EACH_TIME = enum.auto()


def is_store_refusal(error: errors.Error) -> bool:
    """Whether the server refused because of its store. No other Unavailable proves that nothing changed."""
    return isinstance(error, errors.Unavailable) and str(error).startswith("the store cannot be written")


class Retries:
    """The retry state of one call, which may go on until `deadline` on the monotonic clock."""

    def __init__(self, effect: Effect, deadline: float, request_id: str = "", *, begun: bool = False) -> None:
        self._effect = effect
        self._request_id = request_id
        self._give_up = deadline
        self._give_up_on_store = math.inf
        self._reason = errors.Error()
        self._maybe_applied = begun
        self._attempt_began = time.monotonic()

    def should_retry(self, failure: errors.Error, *, sent: bool) -> bool:
        """Records a failure, and whether its request was sent. Returns whether to try again."""
        changes = sent and self._effect is not Effect.NONE
        self._maybe_applied |= changes and isinstance(failure, _AMBIGUOUS) and not is_store_refusal(failure)
        # If the deadline cuts a retry short, keep the earlier failure, which names the cause.
        if not (isinstance(failure, errors.DeadlineExceeded) and isinstance(self._reason, _TRANSIENT)):
            self._reason = failure
        if not isinstance(failure, _TRANSIENT) or (sent and self._effect is Effect.EACH_TIME):
            return False
        now = time.monotonic()
        if self._maybe_applied:
            self._give_up = min(self._give_up, self._attempt_began + MAX_RETRY_AGE)
        self._attempt_began = now
        give_up = self._give_up = min(self._give_up, now + RETRY_FOR)
        if isinstance(failure, errors.UnknownOutcome) or is_store_refusal(failure):
            self._give_up_on_store = min(self._give_up_on_store, now + STORE_RETRY_FOR)
            give_up = min(give_up, self._give_up_on_store)
        return now + RETRY_DELAY < give_up

    def final_error(self) -> errors.Error:
        """What to raise after the last failure."""
        reason = self._reason
        if self._effect is Effect.NONE or not isinstance(reason, _INCONCLUSIVE):
            return reason
        # The server's "nothing was done" is about the last attempt only: an earlier one may have applied.
        text = str(reason).removesuffix(_NOTHING_DONE)
        if not self._maybe_applied:
            return errors.Unavailable(text + _NOTHING_DONE) if isinstance(reason, _TRANSIENT) else reason
        if not text.startswith(_OUTCOME_UNKNOWN):
            text += f"; {_OUTCOME_UNKNOWN}"
        if self._request_id:
            text += f"; to settle it, repeat the call with the request id {self._request_id}"
        return errors.UnknownOutcome(text, self._request_id)


def shared_failure(reply: step_many_pb2.StepManyResponse) -> errors.Error | None:
    """If sessions of a StepMany failed for a transient reason, the error to retry the whole call for."""
    failures = [errors.from_status(each.code, each.message) for each in reply.failures]
    transient = [each for each in failures if isinstance(each, _TRANSIENT)]
    if not transient:
        return None
    refused_whole = sum(map(is_store_refusal, transient)) == len(reply.ticks) // 8
    return transient[0] if refused_whole else errors.UnknownOutcome(str(transient[0]))
