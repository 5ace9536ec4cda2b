"""The state-space model, the cameras, the shipped scenes and `scfgc simulate`."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import scfgc
from scfgc.formats.tracks import read_tracks
from scfgc.simulation.cameras import crosses_walls, sees
from scfgc.simulation.sampling import sample
from scfgc.simulation.scenes import Camera, Errors, Motion, Placement, Scene, load_scene
from scfgc.simulation.simulating import simulate

RING = "%directions n ne e se s sw w nw\n%still stop 0.1\n"
CALM = Motion(along=0, across=0)


@pytest.fixture(scope="module")
def intent():
    return scfgc.load_models("intent")


def grammar(body):
    return scfgc.compile(f"{RING}S -> {body}")


def as_points(xy):
    return xy[:, 0] + 1j * xy[:, 1]


def test_the_states_follow_the_state_equation_with_steering():
    result = simulate(grammar("n n se stop w"), 2, scene=Scene(motion=CALM))
    period, half = CALM.period, 0.5**0.5
    f = np.eye(4) + period * np.eye(4, k=2)
    g = np.vstack([np.eye(2) * period**2 / 2, np.eye(2) * period])
    headings = {"n": (0, 1), "se": (half, -half), "stop": (0, 0), "w": (-1, 0)}
    for truth in result.truths:
        states = [np.array([0, 0, 0, CALM.speed])]
        for step in truth.steps[1:]:
            wanted = CALM.speed * np.array(headings[truth.modes[step]])
            states.append(f @ states[-1] + g @ (CALM.steering * (wanted - states[-1][2:]) / period))
        assert np.hstack([truth.xy, truth.velocity]) == pytest.approx(np.array(states))
        assert np.bincount(truth.steps).tolist() == [11, 10, 10, 10, 10]
        assert abs(truth.velocity[40]).max() < 1e-4


def test_zero_steering_is_noise_stretched_along_the_mode():
    motion = Motion(steering=0, along=2, across=0.5)
    [truth] = simulate(grammar("ne{2000}"), scene=Scene(motion=motion)).truths
    accelerations = np.diff(truth.velocity, axis=0) / motion.period
    rho = np.array([[-1, 1], [1, 1]]) * 0.5**0.5
    assert np.cov(accelerations.T) == pytest.approx(rho @ np.diag([0.25, 4]) @ rho.T, abs=0.08)
    assert accelerations.mean(axis=0) == pytest.approx([0, 0], abs=0.04)


def test_modes_are_the_samplers_true_terminals(intent):
    truths = simulate(intent, 30, seed=4).truths
    assert [(t.modes, t.label) for t in truths] == [s[1:] for s in sample(intent, 30, seed=4)]


def test_cameras_have_their_own_errors_and_share_one():
    cameras = Camera("a", (0, 0)), Camera("b", (0, 0), noise=0.6)
    errors = Errors(position=0.3, velocity=0.1, shared=0.5, shared_seconds=2)
    scene = Scene(cameras=cameras, errors=errors)
    result = simulate(grammar("n n"), 1000, scene=scene, velocities=True)
    truth = np.vstack([np.hstack([each.xy, each.velocity]) for each in result.truths])
    parts = result.frame.partition_by("sensor")
    a, b = (part.select("x", "y", "vx", "vy").to_numpy() - truth for part in parts)
    assert np.cov(a[:, 0], b[:, 0]) == pytest.approx(np.diag([0.09, 0.36]) + 0.25, abs=0.03)
    assert a[:, 2:].std() == pytest.approx(0.1, rel=0.02)
    north = a[:, 1].reshape(1000, -1)
    assert (north[:, 5:] * north[:, :-5]).mean() == pytest.approx(0.25 / np.e, abs=0.02)


def test_a_view_ends_at_its_angle_its_range_and_walls():
    camera = Camera("c", (1, 1), heading=90, field_of_view=90, range=10)
    scene = Scene(walls=[[(6, 1), (6, 3)]])
    offsets = {4 + 3.9j: 1, 4 + 4.1j: 0, -3: 0, 9.9 - 1j: 1, 10 - 1j: 0, 4 + 1j: 1, 8 + 1j: 0}
    assert sees(scene, camera, np.array([*offsets]) + 1 + 1j).tolist() == [*offsets.values()]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "overlaps"),
    [
        ("building_walls", False),
        ("building_corners", True),
        ("building_shared", True),
        ("hallway", False),
    ],
)
def test_intent_shapes_pass_through_the_views_and_not_the_walls(name, overlaps, intent):
    result = simulate(intent, 200, scene=name)
    for truth in result.truths:
        points = as_points(truth.xy)
        assert not crosses_walls(result.scene, points[:-1], points[1:]).any()
    sightings = result.frame.select("id", "time")
    assert sightings["id"].n_unique() == 200
    assert sightings.n_unique() < 0.95 * sum(len(each.time) for each in result.truths)
    assert sightings.is_duplicated().any() == overlaps


def test_a_rectangle_goes_round_the_building():
    for truth in simulate("intent/rectangle", 50, scene="building_walls").truths:
        modes = np.array(truth.modes)[truth.steps]
        sides = {mode: np.median(truth.xy[modes == mode], axis=0) for mode in "abcd"}
        assert min(-sides["a"][0], sides["b"][1], sides["c"][0], -sides["d"][1]) > 10


def test_the_shared_error_is_all_that_sets_its_scene_apart(intent):
    corners, shared = map(load_scene, ("building_corners", "building_shared"))
    assert replace(shared, errors=corners.errors) == corners
    first, second = (simulate(intent, 20, scene=each).frame for each in (corners, shared))
    assert first.drop("x", "y").equals(second.drop("x", "y"))
    assert (first["x"] - second["x"]).std() == pytest.approx(shared.errors.shared, rel=0.2)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "body", ["ε", "stop", "ne", "ne se sw", "ne se sw nw ne", "n stop s", "n e s w n e"]
)
def test_any_shape_finds_room_round_the_building(body):
    scene = replace(load_scene("building_walls"), cameras=())
    assert simulate(grammar(body), 10, scene=scene).frame["x"].is_finite().all()


def test_a_target_that_mostly_stands_keeps_the_plain_step():
    scene = Scene(placement=Placement([[(0, 0), (90, 90)]], step=2), motion=CALM)
    [truth] = simulate(grammar("stop stop e stop stop"), scene=scene).truths
    assert np.ptp(truth.xy, axis=0) == pytest.approx([2, 0], abs=0.01)


def test_warnings_count_targets_in_walls_and_out_of_sight():
    scene = Scene([[(-99, 2), (99, 2)]], (Camera("c", (50, 50)),), Placement(step=1.5))
    with pytest.warns(UserWarning, match="no camera saw 3 of 3"):
        assert simulate(grammar("s"), 3, scene=scene).tracks() == []
    with pytest.warns(UserWarning, match="3 of 3 targets pass through walls"):
        assert len(simulate(grammar("n n n"), 3, scene=scene).tracks()) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("output", [None, "t.csv", "t.parquet"])
def test_the_output_reads_back_with_no_options(output, run, intent):
    options = ["--scene", "hallway", "--velocities", *(["-o", output] if output else [])]
    outcome = run("simulate", "intent", *options)
    found = read_tracks(output or outcome.out.encode())
    expected = simulate(intent, 10, scene="hallway", velocities=True).tracks()
    for one, other in zip(found, expected, strict=True):
        assert (one.id, one.sensor, one.label) == (other.id, other.sensor, other.label)
        assert one.time == pytest.approx(other.time)
        assert [one.xy, one.velocity] == pytest.approx(
            np.array([other.xy, other.velocity]), abs=1e-4
        )


def test_a_copied_scene_can_be_changed_and_drawn(run, write, tmp_path):
    text = run("simulate", "--print-scene", "building_walls").out
    scene = write(
        "mine.toml", "\ufeff" + text.replace('"north"', '"=$roof$"').replace("\n", "\r\n")
    )
    outcome = run("simulate", "intent/arc", "--scene", scene, "--plot", "p.svg")
    assert set(pl.read_csv(outcome.out.encode())["sensor"]) == {"west", "'=$roof$", "east"}
    assert "=$roof$" in (tmp_path / "p.svg").read_text()


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "scfgc", "simulate", "intent/arc", "-n", "2000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"id,time,x,y,sensor,label\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("walls = [", "is not TOML"),
        ("wall = []", "did you mean `walls`?"),
        ("walls = [[0, 0], [1, 1]]", "`walls` must be like"),
        ("motion = 3", "[motion] must be a table"),
        ("[motion]\nspeed = 0", "[motion]: `speed` is 0"),
        ("[errors]\nshared = nan", "`shared` is nan"),
        ("[placement]\nstep = 1e9", "limit of 20,000,000 positions"),
        ("[cameras]\nname = 'a'", "double brackets"),
        ("[[cameras]]\nname = 'a'", "camera 1 needs `position`"),
        ("[[cameras]]\nname = 1\nposition = [0, 0]", "`name` must be text"),
        ("[[cameras]]\nname = 'a'\nposition = [0, 0]\n" * 2, "two cameras are named 'a'"),
    ],
)
def test_mistakes_in_a_scene(text, message, run, write):
    outcome = run("simulate", "intent/line_a", "--scene", write("s.toml", text))
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("lobby", "add `%directions"),
        ("g.scfg", "no heading for `jump`"),
        ("intent/arc --scene building", "`building_walls`"),
        ("intent/arc --steering 2", "from 0 to 1"),
        ("intent/arc -o t.jsonl", ".csv or .parquet"),
    ],
)
def test_mistakes_on_the_command_line(arguments, message, run, write):
    write("g.scfg", f"{RING}%terminals jump\nS -> n jump")
    outcome = run("simulate", *arguments.split())
    assert outcome.status == 2
    assert message in outcome.err


def test_the_command_writes_in_pieces_what_python_returns(run, monkeypatch):
    monkeypatch.setattr("scfgc.simulation.simulating._STEPS_IN_A_PIECE", 30)
    whole = scfgc.simulate("intent", 20).frame
    assert whole["id"].unique(maintain_order=True).to_list() == [*range(1, 21)]
    assert run("simulate", "intent", "-n", 20, "-o", "all.parquet").status == 0
    assert pl.read_parquet("all.parquet").equals(whole)
    assert len(run("simulate", "intent", "-n", 20).out.splitlines()) == 1 + len(whole)


def test_a_grammar_with_measures_is_refused_with_the_way_out(run):
    assert "use `sample`" in run("simulate", "soaring", "-o", "out.csv").err
    assert run("sample", "soaring", "-n", "1", "--seed", "0").status == 0
