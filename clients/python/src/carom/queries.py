"""The methods of a Session that ask about its world as it stands."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import arrays
from carom.errors import Error
from carom.messages import Fields, to_message
from carom.v1 import query_pb2, sessions_pb2

if TYPE_CHECKING:
    from carom.connection import Connection

# The point of contact, the normal and the ball's centre are three fields each, as pandas needs.
HIT_DTYPE = np.dtype(
    [
        *((name, "<f8") for name in ("time", "x", "y", "z", "nx", "ny", "nz", "cx", "cy", "cz")),
        ("particle", "<u8"),
        ("collider", "<u4"),
        ("triangle", "<i4"),
    ]
)


@dataclass(frozen=True)
class Route:
    """What a cast or a trace met, and where it ended. For a cast, times are distances."""

    hits: NDArray[np.void]
    position: arrays.Floats
    velocity: arrays.Floats


class Overlap(NamedTuple):
    particles: arrays.Ids
    colliders: NDArray[np.uint32]
    particles_dropped: int


class Queries:
    """Keyword arguments are the fields of the messages in query.proto, and those of Reach among them."""

    connection: Connection
    name: str

    def query(self, *queries: query_pb2.Query | Fields) -> list[Route | Overlap | query_pb2.Totals]:
        """Answers up to 10,000 queries, such as {"cast": {...}}, all about one tick."""
        request = to_message(sessions_pb2.QueryRequest, {"session": self.name, "queries": queries})
        return [_unpacked(answer) for answer in self.connection.call("Sessions/Query", request).answers]

    def cast(self, origin: ArrayLike, direction: ArrayLike, **options: Any) -> Route:
        """Sends a ray, or with `radius` a ball, in a straight line."""
        route: Route = self._ask("cast", {"origin": origin, "direction": direction, **_with_reach(options)})
        return route

    def cast_many(self, origins: ArrayLike, directions: ArrayLike, **options: Any) -> list[Route]:
        """As `cast`, for up to 10,000 rows. Either argument may be one vector for all."""
        starts = arrays.floats("origins", origins, (None, 3), (3,))
        ways = arrays.floats("directions", directions, starts.shape if starts.ndim == 2 else (None, 3), (3,))
        starts, ways = np.broadcast_arrays(starts.reshape(-1, 3), ways)
        shared = to_message(query_pb2.Cast, _with_reach(options))
        request = sessions_pb2.QueryRequest(session=self.name)
        for origin, direction in zip(starts.tolist(), ways.tolist(), strict=True):
            request.queries.add(cast={"origin": origin, "direction": direction}).cast.MergeFrom(shared)
        return [_route(answer.route) for answer in self.connection.call("Sessions/Query", request).answers]

    def trace(self, position: ArrayLike, velocity: ArrayLike, **options: Any) -> Route:
        """Throws a ball under the session's gravity, with no drag or friction."""
        route: Route = self._ask(
            "trace", {"position": position, "velocity": velocity, **_with_reach(options)}
        )
        return route

    def overlap(self, position: ArrayLike, radius: float) -> Overlap:
        """The ids of what a sphere touches, sensors included."""
        overlap: Overlap = self._ask("overlap", {"position": position, "radius": radius})
        return overlap

    def totals(self) -> query_pb2.Totals:
        """Counts, mass, energies and momenta, over all particles."""
        totals: query_pb2.Totals = self._ask("totals", {})
        return totals

    def _ask(self, kind: str, fields: Fields) -> Any:
        try:
            return self.query({kind: fields})[0]
        except Error as error:
            raise type(error)(str(error).removeprefix(f"queries[0].{kind}.")) from None


def _with_reach(options: dict[str, Any]) -> dict[str, Any]:
    reach = {key: options.pop(key) for key in query_pb2.Reach.DESCRIPTOR.fields_by_name if key in options}
    return {"reach": reach, **options}


def _unpacked(answer: query_pb2.Answer) -> Route | Overlap | query_pb2.Totals:
    if answer.HasField("route"):
        return _route(answer.route)
    if answer.HasField("overlapping"):
        found = answer.overlapping
        particles, colliders = (
            np.array(found.particles[:], np.uint64),
            np.array(found.colliders[:], np.uint32),
        )
        return Overlap(particles, colliders, found.particles_dropped)
    return answer.totals


def _route(route: query_pb2.Route) -> Route:
    def row(hit: query_pb2.Hit) -> tuple[Any, ...]:
        triangle = hit.triangle if hit.HasField("triangle") else -1
        return (hit.time, *hit.position, *hit.normal, *hit.center, hit.particle, hit.collider, triangle)

    hits = np.array([row(hit) for hit in route.hits], HIT_DTYPE)
    return Route(hits, np.array(route.position[:]), np.array(route.velocity[:]))
