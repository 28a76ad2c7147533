import re

import numpy as np
import pytest

import carom

GHOSTS = {"pairs": [{"groups": ["default", "default"], "response": "pass"}]}
# With all four columns, more than one request holds.
MANY = 260_000


def columns(count):
    random = np.random.default_rng(1)
    vectors = {name: random.normal(size=(count, 3)) for name in ("positions", "velocities")}
    return {**vectors, "radius": random.uniform(0.1, 1, count), "mass": random.uniform(1, 2, count)}


@pytest.fixture
def s(server):
    return server.create(None, GHOSTS)


def test_many_particles_come_back_bit_for_bit(s):
    given = columns(MANY)
    ids = s.spawn(**given)
    state = s.state()
    assert ids.dtype == np.uint64 and np.array_equal(state.ids, ids)
    for sent, read in zip(
        given.values(), (state.positions, state.velocities, state.radii, state.masses), strict=True
    ):
        assert np.array_equal(sent, read)

    s.set_state(ids[:110_000], velocities=-given["velocities"][:110_000])
    given["velocities"][:110_000] *= -1
    assert np.array_equal(s.state("velocities").velocities, given["velocities"])


def test_any_layout_and_real_type_will_do(s):
    positions = np.arange(24, dtype=">i2").reshape(3, 8).T[::2]
    ids = s.spawn(positions, np.float32([1, 2, 3]), radius=2, spin=[0, 0, 4], group="a", color="#0000ff")
    s.impulse(ids, np.asfortranarray(positions, float))
    state = s.state()
    assert np.array_equal(state.positions, positions)
    assert np.array_equal(state.velocities, positions + np.array([1, 2, 3]))
    assert (state.radii[3], state.spins[3, 2], state.groups[3], state.colors[3]) == (2, 4, "a", 0xFF)
    state.positions[0] = 0


def test_ids_stay_with_their_particles(s):
    ids = s.spawn(np.outer(np.arange(300), [1, 0, 0]), [0, 1, 0])
    s.remove(ids[::2])
    (late,) = s.spawn([-1, 0, 0], group="late")
    s.step(60)
    state = s.state()
    assert np.allclose(state.positions[state.rows(ids[1::2])], [[x, 1, 0] for x in range(1, 300, 2)])
    assert s.state(groups="late").ids.tolist() == [late] == [301]
    with pytest.raises(carom.NotFound, match="no particle 1 "):
        state.rows(ids)
    assert (s.remove_group("late"), s.remove_all()) == (1, 150)


def test_nothing_is_a_fine_number_of_particles(s):
    assert len(s.spawn([], [], radius=[])) == len(s.spawn(np.empty((0, 3)))) == 0
    s.remove([])
    s.set_state([], positions=[])
    state = s.state()
    assert (state.positions.shape, state.groups.shape) == ((0, 3), (0,))


def test_a_column_that_was_not_asked_for_says_so(s):
    s.spawn([0, 0, 0])
    with pytest.raises(AttributeError, match="velocities was not among the columns"):
        _ = s.state("positions").velocities


def test_a_spawn_that_is_refused_late_names_the_row_and_leaves_nothing(s):
    given = columns(MANY)
    given["radius"][-1] = -1
    with pytest.raises(carom.InvalidArgument, match=rf"^radius\[{MANY - 1}\]: -1 is outside.*removed again"):
        s.spawn(**given)
    assert s.info().particle_count == 0


def test_a_spawn_that_is_interrupted_leaves_nothing(s, monkeypatch):
    call, calls = s.connection.call, []

    def call_and_interrupt(*arguments):
        calls.append(call(*arguments))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return calls[-1]

    monkeypatch.setattr(s.connection, "call", call_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        s.spawn(**columns(MANY))
    assert s.info().particle_count == 0


def test_every_property_may_differ_from_particle_to_particle(server):
    # More than one request holds, since each has a material of its own.
    count = 150_000
    random = np.random.default_rng(1)
    s = server.create(None, {"tick_rate": 1, "colliders": [{"plane": {}}]})
    positions = np.column_stack([np.arange(count) % 400, np.full(count, 0.55), np.arange(count) // 400])
    spins, restitutions = random.normal(size=(count, 3)), random.uniform(0.5, 1, count)
    groups, colors = random.choice(["a", "b c", "é"], count), random.integers(-1, 2**24, count)
    lifetimes, material = random.integers(0, 3, count), {"restitution": restitutions, "kick": 0.25}
    ids = s.spawn(
        positions, [0, -1, 0], spin=spins, group=groups, color=colors, material=material, lifetime=lifetimes
    )
    state = s.state()
    for sent, read in ((spins, state.spins), (groups, state.groups), (colors, state.colors)):
        assert np.array_equal(sent, read)
    state = s.step(state=True).state
    assert np.array_equal(state.ids, ids[lifetimes != 1])
    assert np.allclose(state.velocities[:, 1], restitutions[lifetimes != 1] + 0.25)
    assert s.remove_group("é") == ((groups == "é") & (lifetimes != 1)).sum()


def test_colours_and_materials_may_be_listed(server):
    s = server.create(None, {"tick_rate": 1, "colliders": [{"plane": {}}]})
    dead = {"restitution": 0}
    s.spawn(
        np.eye(3) * 0.1 + [0, 0.5, 0], [0, -1, 0], color=["#0000FF", "", "#000000"], material=[dead, {}, dead]
    )
    state = s.step(state=True).state
    assert (state.colors.tolist(), state.velocities[:, 1].tolist()) == ([255, -1, 0], [0, 1, 0])
    batch = {"positions": np.eye(3) * 9, "group_names": ["x", "y"], "groups": [1, 0, 1]}
    assert s.apply({"spawn_batch": batch}, {"remove": {"group": "y"}}).results[1].particle_count == 2
    with pytest.raises(carom.InvalidArgument, match=r"groups\[0\]: 1 is outside"):
        s.apply({"spawn_batch": {**batch, "group_names": ["x"]}})


def test_colours_and_groups_as_people_hold_them(server):
    s, three = server.create(None, {}), np.eye(3) * 9
    ids = s.spawn(three, color=np.array([1, 2, 3], object), group=np.array("q"))
    s.change_particle(ids[:1], color=0xFF0000)
    assert s.step(0, state=np.True_).state.colors.tolist() == [0xFF0000, 2, 3]
    assert (s.step(0, state=None).state, s.remove_group("q")) == (None, 3)
    for message, arguments in {
        "may be red, green and blue": {"color": (255, 128, 0)},
        r"^color\[2\]: must be text, not None$": {"color": ["#ff0000", "", None]},
        "not a set": {"group": {"a", "b", "c"}},
    }.items():
        with pytest.raises(carom.InvalidArgument, match=message):
            s.spawn(three, **arguments)


def test_bad_arguments_are_named(s):
    two = np.zeros((2, 3))
    ids = s.spawn(two)
    cases = {
        "positions: must have shape (n, 3) or (3,), not (3, 2)": lambda: s.spawn(two.T),
        "positions: must hold real numbers, not dtype complex128": lambda: s.spawn(two * 1j),
        "positions: must hold real numbers, not NoneType": lambda: s.spawn(None),
        "positions[1][2]: inf is not a finite number": lambda: s.spawn([[0, 0, 0], [0, 0, np.inf]]),
        "positions[1]: 1e+30 is outside": lambda: s.spawn([[0, 0, 0], [0, 0, 1e30]]),
        "velocities: must have shape (2, 3) or (3,), not (1, 3)": lambda: s.spawn(two, two[:1]),
        "velocities: must hold real numbers, not dtype bool": lambda: s.spawn(two, two > 0),
        "radius: must have shape (2,) or (), not (2, 1)": lambda: s.spawn(two, radius=two[:, :1]),
        "radius: -1 is outside": lambda: s.spawn(two, radius=-1),
        "mass: must hold real numbers, not str": lambda: s.spawn(two, mass="heavy"),
        "spin: must have shape": lambda: s.spawn(two, spin=two.T),
        "spin[1]: the rate": lambda: s.spawn(two, spin=[[0, 0, 0], [9e8] * 3]),
        "lifetime[1]: -1 is outside": lambda: s.spawn(two, lifetime=[1, -1]),
        "group: must be one for all, or one for each of 2": lambda: s.spawn(two, group=["a"]),
        "group[1]: ": lambda: s.spawn(two, group=["b", "a\n"]),
        "color[1]: 'red' is not": lambda: s.spawn(two, color=["", "red"]),
        "color: must hold": lambda: s.spawn(two, color=[1, 2**24]),
        "material[1].friction: -1 is outside": lambda: s.spawn(two, material={"friction": [1, -1]}),
        'material: unknown key "fiction"': lambda: s.spawn(two, material={"fiction": [1, 1]}),
        "material[0]: must be a dict": lambda: s.spawn(two, material=[1, 2]),
        "ids: must hold integers, not dtype float64": lambda: s.remove([1.0]),
        "ids: must hold integers, not dtype bool": lambda: s.remove(ids > 0),
        "ids: there is no particle 9": lambda: s.remove([1, 9]),
        "ids[0]: -1 is outside": lambda: s.set_state([-1], two[0]),
        "ids[1]: there is no particle 9": lambda: s.set_state([1, 9], two),
        "impulses: must have shape (2, 3) or (3,), not (2,)": lambda: s.impulse(ids, [1, 2]),
        "columns: 'speed' is not one of": lambda: s.state("speed"),
        "ticks: must be a whole number": lambda: s.step(0.5),
        "every: must be a whole number from 1": lambda: s.run(5, every=0),
        "events.types[0]: must be one of impact": lambda: s.step(events={"types": "bump"}),
        "directions: must have shape (2, 3) or (3,)": lambda: s.cast_many(two, two.T),
    }
    for message, call in cases.items():
        with pytest.raises(carom.Error, match=f"^{re.escape(message)}"):
            call()
    assert s.info().particle_count == 2
