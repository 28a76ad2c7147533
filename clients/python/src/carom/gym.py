"""Gymnasium environments for any scene with a seat. docs/scripting/python-batch.md is the guide."""

from __future__ import annotations

import contextlib
import time
import webbrowser
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from carom import arrays
from carom.batch import Batch, Observation, expand_seeds
from carom.connection import local
from carom.errors import FailedPrecondition, InvalidArgument
from carom.frames import Painter, picture_size
from carom.gym_seat import SeatActions
from carom.scene import SceneLike
from carom.session import Session
from carom.transport import Transport

try:
    import gymnasium
except ModuleNotFoundError as error:
    if error.name != "gymnasium":
        raise
    raise ModuleNotFoundError(
        "carom.gym needs Gymnasium: install the package as carom[gym]", name="gymnasium"
    ) from None

Observations = NDArray[np.float32]
Flags = NDArray[np.bool_]
# Weights for the changes of counters, or a function of the observations before and after a step.
Reward: TypeAlias = "Mapping[str, float] | Callable[[Observation, Observation], ArrayLike]"
Policy: TypeAlias = "Callable[[Observations], ArrayLike]"


_RENDER_MODES = ["human", "rgb_array"]
# Gymnasium 1.0 always resets in the next step, and lacks AutoresetMode.
_AUTORESET = (
    {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}
    if hasattr(gymnasium.vector, "AutoresetMode")
    else {}
)


class VectorEnv(gymnasium.vector.VectorEnv):
    """Plays `seat`, by default the first, in `num_envs` copies of a scene or of a session.

    A step takes `ticks` ticks, and an episode ends with its round or after `max_episode_steps`. `opponents`
    has a policy for any other seat that is to act. Observations have room for `max_particles`, by default as
    many as there are at the start. Without a `server`, it starts a private one. `ephemeral` is as in a batch.
    `render_size` is the width and the height of a picture.
    """

    metadata: dict[str, Any] = {"render_modes": _RENDER_MODES, **_AUTORESET}  # noqa: RUF012

    def __init__(
        self,
        scene: SceneLike | Session,
        num_envs: int = 1,
        *,
        server: Transport | None = None,
        seat: str | None = None,
        ticks: int = 1,
        max_episode_steps: int | None = None,
        reward: Reward | None = None,
        opponents: Mapping[str, Policy] | None = None,
        max_particles: int | None = None,
        events: Any = None,
        ephemeral: bool = True,
        render_mode: str | None = None,
        render_size: tuple[int, int] = (640, 480),
    ) -> None:
        if render_mode not in (None, *_RENDER_MODES):
            raise InvalidArgument(f"render_mode: must be None or one of {_RENDER_MODES}, not {render_mode!r}")
        self.render_mode = render_mode
        size = picture_size("render_size", render_size)
        # When the next step may be shown to a person. None until the viewer has been opened.
        self._shown_until: float | None = None
        self.num_envs = arrays.count("num_envs", num_envs, least=1)
        self._ticks = arrays.count("ticks", ticks, least=1)
        limit = max_episode_steps
        self._limit = np.inf if limit is None else arrays.count("max_episode_steps", limit, least=1)
        self._steps = np.zeros(self.num_envs, np.int64)
        self._ended = np.zeros(self.num_envs, np.bool_)
        self._seeds: arrays.Ids | None = None

        with contextlib.ExitStack() as owned:
            if server is None:
                server = scene.connection if isinstance(scene, Session) else owned.enter_context(local())
            columns = ("positions", "velocities", "groups", "radii")
            batch = Batch(server, scene, num_envs, columns=columns, events=events, ephemeral=ephemeral)
            self.batch = owned.enter_context(batch)
            self._set_up_seats(seat, opponents or {})
            if not isinstance(scene, Session):
                self._seat_players([self.seat, *(opponents or {})])
            # What the latest call observed, in full precision.
            self.seen = self.batch.observe().raise_failures()
            self._reward = reward if callable(reward) else self._reward_from_counters(reward)
            self._lay_out_observations(max_particles)
            painter = Painter(server, self.batch[0].name, size, self.seat)
            self._painter = owned.enter_context(contextlib.closing(painter))
            steps_per_second = self.batch.origin.info().tick_rate / self._ticks
            self.metadata = {**self.metadata, "render_fps": steps_per_second}
            self._owned = owned.pop_all()

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        """`seed` is a list, or a base to which each index is added. `options` may have a `reset_mask`."""
        options = dict(options or {})
        mask = np.asarray(options.pop("reset_mask", np.ones(self.num_envs, np.bool_)))
        if options:
            raise InvalidArgument(f"options: the only one is reset_mask, not {next(iter(options))!r}")
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise InvalidArgument(f"reset_mask: must be a mask of shape ({self.num_envs},)")
        given = None if seed is None else expand_seeds("seed", seed, self.num_envs)
        if given is not None:
            super().reset(seed=int(given[0]))
        if self._seeds is None:
            self._seeds = self.np_random.integers(2**64, size=self.num_envs, dtype=np.uint64)
        self._seeds = np.where(mask, _next_seeds(self._seeds) if given is None else given, self._seeds)
        self.seen = self.batch.reset(mask, seeds=self._seeds).raise_failures()
        self._steps[mask], self._ended[mask] = 0, False
        self._show()
        return self._observations(), self._info()

    def step(self, actions: ArrayLike) -> tuple[Observations, arrays.Floats, Flags, Flags, dict[str, Any]]:
        """A session whose episode ended in the last step is reset in this one, and its action is ignored."""
        if self._seeds is None:
            raise FailedPrecondition("call reset() before the first step()")
        before, resetting = self.seen, self._ended
        chosen = [("actions", self._actions, actions)]
        for name, seat, policy in self._opponents:
            chosen.append((f"opponents[{name!r}]", seat, policy(self._observations())))
        acts = []
        for name, seat, values in chosen:
            acts += seat.acts(
                arrays.floats(name, values, (self.num_envs, len(seat.names))), before, resetting
            )

        seeds = np.where(resetting, _next_seeds(self._seeds), self._seeds)
        after = self.batch.step(self._ticks, acts, reset=resetting, seeds=seeds, hold=resetting)
        self.seen, self._seeds = after, seeds
        # A failure truncates the episode. One during a reset would repeat for ever, so it is raised.
        for index, failure in after.failures.items():
            if resetting[index]:
                raise type(failure)(f"environment {index} cannot be reset: {failure}")

        played = ~(resetting | after.failed)
        self._steps = np.where(resetting, 0, self._steps + 1)
        terminated = played & after.over
        truncated = after.failed | (self._steps >= self._limit)
        self._ended = terminated | truncated
        rewards = arrays.floats("reward", self._reward(before, after), (self.num_envs,), finite=False)
        self._show()
        return self._observations(), np.where(played, rewards, 0.0), terminated, truncated, self._info()

    def render(self) -> tuple[NDArray[np.uint8], ...] | None:
        """With "rgb_array", a picture of each environment through the seat's camera."""
        if self.render_mode != "rgb_array":
            return None
        return tuple(self._painter.draw(session.name) for session in self.batch.sessions)

    def close_extras(self, **kwargs: Any) -> None:
        # Gymnasium also closes an environment whose constructor has failed.
        if hasattr(self, "_owned"):
            self._owned.close()

    def __enter__(self) -> VectorEnv:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _show(self) -> None:
        """With "human", the web viewer follows the first environment, and the steps keep to real time."""
        if self.render_mode != "human":
            return
        if self._shown_until is None:
            view = self.batch[0].show()
            if not view.display() and not webbrowser.open(view.url):
                print(f"To watch, open {view.url}")
        else:
            time.sleep(max(0.0, self._shown_until - time.monotonic()))
        self._shown_until = time.monotonic() + 1 / self.metadata["render_fps"]

    def _set_up_seats(self, seat: str | None, opponents: Mapping[str, Policy]) -> None:
        described = self.batch.origin.describe()
        seats = {each.name: each for each in described.setting.seats}
        if not seats:
            raise InvalidArgument("scene: has no seat to play")
        self.seat = next(iter(seats)) if seat is None else seat
        if self.seat not in seats:
            raise InvalidArgument(f"seat: {seat!r} is not one of {list(seats)}")
        for name, policy in opponents.items():
            if name not in seats or name == self.seat or not callable(policy):
                raise InvalidArgument(
                    f"opponents: {name!r} must be another of {list(seats)}, with a function"
                )
        self._opponents = [
            (name, SeatActions(seats[name], described), each) for name, each in opponents.items()
        ]
        self._actions = SeatActions(seats[self.seat], described)
        if not self._actions.names:
            raise InvalidArgument(f"seat: {self.seat!r} can do nothing")
        self.action_names = tuple(self._actions.names)
        bounds = np.array([self._actions.low, self._actions.high], np.float32)
        self.single_action_space = gymnasium.spaces.Box(*bounds)
        self.action_space = gymnasium.vector.utils.batch_space(self.single_action_space, self.num_envs)
        self._rotating = {each.name for s in seats.values() for each in s.colliders if each.max_angular_speed}

    def _seat_players(self, seats: list[str]) -> None:
        """A script deals only those in who are seated. They stay so through resets."""
        players = [{"seat": seat, "name": seat, "id": id} for id, seat in enumerate(seats, 1)]
        commands = dict.fromkeys(range(self.num_envs), ({"set_players": {"players": players}},))
        self.batch.step(0, commands=commands).raise_failures()
        self.batch.reset().raise_failures()

    def _reward_from_counters(
        self, weights: Mapping[str, float] | None
    ) -> Callable[[Observation, Observation], ArrayLike]:
        seats, counters = self.batch.seats, self.batch.counters
        if weights is None:
            if self.seat in counters:
                weights = {name: 1 if name == self.seat else -1 for name in seats if name in counters}
            elif len(seats) == 1 and counters:
                weights = dict.fromkeys(counters, 1)
            else:
                own = seats.index(self.seat)
                return lambda _, after: np.where(after.winners == own, 1.0, -1.0) * (after.winners >= 0)
        if not isinstance(weights, Mapping) or not set(weights) <= set(counters):
            raise InvalidArgument(f"reward: must be a function, or a dict of weights for {list(counters)}")
        factors = {name: arrays.floats(f"reward[{name!r}]", each, ()) for name, each in weights.items()}
        return lambda before, after: sum(
            (factor * (after.counters[name] - before.counters[name]) for name, factor in factors.items()),
            np.zeros(self.num_envs),
        )

    def _lay_out_observations(self, max_particles: int | None) -> None:
        at_start = max(1, int(self.seen.particle_counts.max()))
        self._width = at_start if max_particles is None else arrays.count("max_particles", max_particles)
        motion = ["x", "y", "z", "vx", "vy", "vz"]
        rotation = ["qx", "qy", "qz", "qw", "wx", "wy", "wz"]
        names = [f"particle {index} {part}" for index in range(self._width) for part in ["present", *motion]]
        for name in self.batch.colliders:
            names += [f"{name} {part}" for part in motion + rotation * (name in self._rotating)]
        self.observation_names = (*names, *(f"counter {name}" for name in self.batch.counters))
        self.single_observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (len(self.observation_names),))
        self.observation_space = gymnasium.vector.utils.batch_space(
            self.single_observation_space, self.num_envs
        )

    def _observations(self) -> Observations:
        seen, width = self.seen, self._width
        present = np.arange(width)[:, None] < seen.particle_counts[:, None, None]
        motion = [seen.padded(column, width, fill=0) for column in ("positions", "velocities")]
        parts = [np.concatenate([present, *motion], axis=2).reshape(self.num_envs, 7 * width)]
        for name, collider in seen.colliders.items():
            parts += [collider.positions, collider.velocities]
            if name in self._rotating:
                parts += [collider.orientations, collider.angular_velocities]
        parts += [counter[:, None] for counter in seen.counters.values()]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def _info(self) -> dict[str, Any]:
        seen = self.seen
        info: dict[str, Any] = {}
        for key, values in (("tick", seen.ticks), ("acts_refused", seen.acts_refused)):
            info[key], info[f"_{key}"] = values, ~seen.failed
        if seen.over.any():
            info["winner"], info["_winner"] = seen.winners, seen.over
        if seen.cut_short.any():
            info["cut_short"], info["_cut_short"] = seen.cut_short, seen.cut_short > 0
        if seen.failures:
            info["failure"], info["_failure"] = np.full(self.num_envs, None), seen.failed
            for index, failure in seen.failures.items():
                info["failure"][index] = failure
        return info


class Env(gymnasium.Env):
    """One environment, with the options of `VectorEnv`. A reward function or a policy gets a batch of one."""

    metadata = {"render_modes": _RENDER_MODES}  # noqa: RUF012

    def __init__(self, scene: SceneLike | Session, **options: Any) -> None:
        self.vector = VectorEnv(scene, 1, **options)
        self.action_space, self.action_names = self.vector.single_action_space, self.vector.action_names
        self.observation_space = self.vector.single_observation_space
        self.observation_names = self.vector.observation_names
        self.render_mode = self.vector.render_mode
        self.metadata = {**self.metadata, "render_fps": self.vector.metadata["render_fps"]}
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        super().reset(seed=seed)
        observations, info = self.vector.reset(seed=seed)
        self._ended = False
        return observations[0], _first(info)

    def step(self, action: ArrayLike) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        if self._ended:
            raise FailedPrecondition("the episode has ended: call reset()")
        actions = arrays.floats("action", action, (len(self.action_names),))[None]
        observations, rewards, terminated, truncated, info = self.vector.step(actions)
        self._ended = bool(terminated[0] or truncated[0])
        return observations[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), _first(info)

    def render(self) -> NDArray[np.uint8] | None:
        pictures = self.vector.render()
        return None if pictures is None else pictures[0]

    def close(self) -> None:
        self.vector.close()


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {key: values[0] for key, values in info.items() if not key.startswith("_") and info[f"_{key}"][0]}


def _next_seeds(seeds: arrays.Ids) -> arrays.Ids:
    """Each episode's seed follows from the one before, so no environment depends on when another resets."""
    # Knuth's generator for MMIX, whose period is all of 2^64.
    return seeds * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


gymnasium.register("Carom-v0", entry_point=Env, vector_entry_point=VectorEnv)
