"""The forces on colliders, on their triangles and in lasting contacts, as arrays."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from carom.arrays import Floats, join_bytes
from carom.transport import Transport
from carom.v1 import sessions_pb2, state_pb2

# Rows of ContactArray and TriangleForceArray. Their fields are scalars, because pandas takes no others.
CONTACT_DTYPE = np.dtype(
    [
        ("particle", "<u8"),
        ("other", "<u8"),
        *((name, "<f8") for name in ("x", "y", "z", "nx", "ny", "nz", "fx", "fy", "fz")),
        ("collider", "<u4"),
        ("triangle", "<i4"),
    ]
)
TRIANGLE_FORCE_DTYPE = np.dtype(
    [("collider", "<u4"), ("triangle", "<u4"), *((name, "<f8") for name in ("fx", "fy", "fz"))]
)


@dataclass(frozen=True, eq=False)
class ColliderState:
    """A collider at one tick."""

    id: int
    name: str
    position: Floats
    # A quaternion: x, y, z, w.
    orientation: Floats
    # Of its pivot.
    velocity: Floats
    angular_velocity: Floats
    # What the particles exerted on it, as a mean over the latest tick. The torque is about its pivot.
    force: Floats
    torque: Floats
    # A hinge's angle in degrees, or a slider's distance. None unless the collider is a part.
    joint_position: float | None


def collider_states(transport: Transport, session: str) -> dict[str | int, ColliderState]:
    return collider_states_in(_read(transport, session, colliders=True))


def collider_states_in(replies: Iterable[sessions_pb2.GetStateResponse]) -> dict[str | int, ColliderState]:
    return {state.name or state.id: _from_message(state) for reply in replies for state in reply.colliders}


def triangle_forces(transport: Transport, session: str) -> NDArray[np.void]:
    replies = _read(transport, session, colliders=True)
    return join_bytes((reply.triangle_forces.rows for reply in replies), TRIANGLE_FORCE_DTYPE)


def contacts(transport: Transport, session: str) -> NDArray[np.void]:
    replies = _read(transport, session, contacts=True)
    return join_bytes((reply.contacts.rows for reply in replies), CONTACT_DTYPE)


def _read(
    transport: Transport, session: str, *, colliders: bool = False, contacts: bool = False
) -> list[sessions_pb2.GetStateResponse]:
    request = sessions_pb2.GetStateRequest(
        session=session, colliders=colliders, contacts=contacts, omit_particles=True
    )
    return transport.read("Sessions/GetState", request)


def _from_message(state: state_pb2.ColliderState) -> ColliderState:
    return ColliderState(
        state.id,
        state.name,
        np.array(state.position[:]),
        np.array(state.orientation[:]),
        np.array(state.velocity[:]),
        np.array(state.angular_velocity[:]),
        np.array(state.force[:]),
        np.array(state.torque[:]),
        state.joint_position if state.HasField("joint_position") else None,
    )
