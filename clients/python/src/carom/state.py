"""The particles of a session at one tick."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import arrays, errors
from carom.reprs import counted
from carom.v1 import sessions_pb2


class State(arrays.Particles):
    """The particles at one tick, in the order of their ids."""

    def __init__(self, replies: Sequence[sessions_pb2.GetStateResponse]) -> None:
        super().__init__(*(reply.arrays for reply in replies))
        first = replies[0]
        self.epoch, self.tick, self.time, self.hash = first.epoch, first.tick, first.time, first.hash

    def rows(self, ids: ArrayLike) -> NDArray[np.intp]:
        """Where these particles are in the arrays."""
        wanted = arrays.integers("ids", ids)
        if len(missing := wanted[~np.isin(wanted, self.ids)]):
            raise errors.NotFound(f"ids: there is no particle {missing[0]} at tick {self.tick}")
        return np.searchsorted(self.ids, wanted)

    def _heading(self) -> str:
        return f"carom.State of {counted(len(self), 'particle')} at tick {self.tick} ({self.time:g} s)"
