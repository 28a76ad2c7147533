"""The client of the Carom physics server. Start with `local()` or `connect()`."""

from carom.accuracy import AccuracyWarning, CutShortWarning, OverlapWarning
from carom.arrays import EVENT_DTYPE, EventType, Motion, Particles
from carom.connection import Connection, connect, local
from carom.errors import (
    Aborted,
    AlreadyExists,
    Cancelled,
    DataLoss,
    DeadlineExceeded,
    Error,
    FailedPrecondition,
    Internal,
    InvalidArgument,
    NotFound,
    PermissionDenied,
    ResourceExhausted,
    SetAside,
    Unauthenticated,
    Unavailable,
    Unimplemented,
    UnknownOutcome,
)
from carom.failed_batches import FailedBatch, FailedBatchWarning
from carom.forces import CONTACT_DTYPE, TRIANGLE_FORCE_DTYPE, ColliderState
from carom.frames import Trajectory
from carom.meshes import Mesh
from carom.queries import Overlap, Route
from carom.scene import load_mesh, load_scene, mesh
from carom.session import Session, Verification
from carom.state import State
from carom.stepping import Run, StepResult
from carom.viewer import View

__all__ = [
    "CONTACT_DTYPE",
    "EVENT_DTYPE",
    "TRIANGLE_FORCE_DTYPE",
    "Aborted",
    "AccuracyWarning",
    "AlreadyExists",
    "Cancelled",
    "ColliderState",
    "Connection",
    "CutShortWarning",
    "DataLoss",
    "DeadlineExceeded",
    "Error",
    "EventType",
    "FailedBatch",
    "FailedBatchWarning",
    "FailedPrecondition",
    "Internal",
    "InvalidArgument",
    "Mesh",
    "Motion",
    "NotFound",
    "Overlap",
    "OverlapWarning",
    "Particles",
    "PermissionDenied",
    "ResourceExhausted",
    "Route",
    "Run",
    "Session",
    "SetAside",
    "State",
    "StepResult",
    "Trajectory",
    "Unauthenticated",
    "Unavailable",
    "Unimplemented",
    "UnknownOutcome",
    "Verification",
    "View",
    "connect",
    "load_mesh",
    "load_scene",
    "local",
    "mesh",
]
