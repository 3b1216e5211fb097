"""Flying, walking and riding."""

import numpy as np
import pytest

import raster
from raster.camera.transforms import rotate, scale, translate
from raster.scene.clips import Channel, Clip
from viewer.interaction import events

CUBE = raster.Mesh(
    np.indices((2, 2, 2)).reshape(3, 8).T,
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)],
)
EYE = 1.6


@pytest.fixture
def visit(open_files):
    """Opens a floor at y = 0 and some boxes, in metres, from an eye that looks along −z."""

    def start(*boxes, eye=(0, 3, 0), moves=None, world=None, camera_up=(0, 1, 0)):
        world = np.eye(4) if world is None else world
        scene = raster.Scene(up=world[:3, 1])
        scene.metres_per_unit = 1 / np.linalg.norm(world[:3, 0])
        holder = scene.add(None, world)
        for index, (low, high) in enumerate([((-20, -1, -20), (20, 0, 20)), *boxes]):
            last = holder.add(None, name=f"part{index}")
            last.add(CUBE, translate(*low) @ scale(*np.subtract(high, low)))
        if moves:
            scene.clips = [Clip("move", [Channel(last, *moves)])]
        places = np.array([eye, np.add(eye, (0, 0, -30))]) @ world[:3, :3].T + world[:3, 3]
        scene.camera = raster.Camera.perspective(*places, world[:3, :3] @ camera_up)
        user = open_files(scene=scene)
        user.send(events.Resize((64, 48)))
        user.place = lambda: np.linalg.solve(world, [*user.state.camera.eye, 1])[:3]
        return user

    return start


def walk(user):
    user.press("v")
    user.wait(1, 0.25)
    assert user.state.view.walker
    return user


def test_flight_gathers_speed_coasts_and_levels_the_horizon(visit):
    user = visit(camera_up=(1, -1, 0))
    user.send(events.KeyDown("w"))
    depths = [0]
    for step in range(30):
        user.send(*[events.KeyUp("w")] * (step == 10))
        user.wait(0.1, 0.1)
        depths.append(-user.place()[2])
    speeds = np.diff(depths)
    assert speeds[0] < speeds[9] / 3 < speeds[11] and speeds[-1] == 0
    assert user.state.camera.axes[1] == pytest.approx((0, 1, 0))


def test_a_wall_stops_flight_until_the_user_is_a_ghost(visit):
    user = visit(((-9, 0, -5.01), (9, 9, -5)))
    user.hold("shift+w", 1, 0.25)
    assert -5 < user.place()[2] < -4.5 and "through walls" in user.said
    user.press("shift+v")
    user.hold("w", 0.5, 0.25)
    assert user.place()[2] < -6


@pytest.mark.parametrize("turn", ["arrows", "drag", "motion"])
def test_after_flight_the_view_turns_about_what_is_ahead(visit, turn):
    user = visit(((-1, 2, -9), (1, 4, -8)))
    user.send(events.KeyDown("w"))
    user.wait(0.3, 0.1)
    user.send(events.KeyUp("w"))
    if turn == "motion":
        user.press("o")
        user.wait(1, 0.1)
    else:
        user.wait(1.5, 0.25)
        user.hold("left", 0.5) if turn == "arrows" else user.drag((30, 30), (90, 0))
    assert abs(user.place()[0]) > 2 and user.state.camera.target == pytest.approx((0, 3, -8), abs=0.01)


@pytest.mark.parametrize("world", [None, translate(4e6, 5e5, 0) @ rotate(90, (1, 0, 0)) @ scale(1000)])
@pytest.mark.parametrize("step", [0.02, 0.25])
def test_a_walker_climbs_stairs_and_slides_along_a_wall(visit, world, step):
    stairs = [((-9, 0, -9), (9, 0.25 * level, -1 - 0.4 * level)) for level in range(1, 7)]
    user = walk(visit(*stairs, ((-9, 0, -6.01), (9, 9, -6)), world=world))
    assert user.place() == pytest.approx((0, EYE, 0), abs=1e-3)
    user.hold("w", 3, step)
    assert user.place() == pytest.approx((0, 1.5 + EYE, -5.74), abs=0.02)
    user.send(events.KeyDown("w"))
    user.hold("d", 1, step)
    assert user.place()[0] > 1.5 and user.place()[2] == pytest.approx(-5.74, abs=0.02)


def test_a_crate_takes_a_jump_and_gravity_brings_the_walker_down(visit):
    user = walk(visit(((-2, 0, -6), (2, 1, -2))))
    user.hold("w", 1)
    assert user.place()[1:] == pytest.approx((EYE, -1.74), abs=0.02)
    user.press("space")
    user.hold("w", 1)
    assert user.place()[1] == pytest.approx(1 + EYE, abs=0.01)
    user.hold("w", 2)
    assert user.place()[1] == pytest.approx(EYE, abs=0.01) and user.place()[2] < -6


def test_a_low_ceiling_stops_a_jump(visit):
    user = walk(visit(((-5, 2, -5), (5, 2.01, 5)), eye=(0, 1, 0)))
    user.press("space")
    for _ in range(20):
        user.wait(0.05)
        assert user.place()[1] < 1.8
    assert user.place()[1] == pytest.approx(EYE, abs=0.01)


def test_neither_a_pit_nor_the_edge_of_the_world_traps_a_walker(visit):
    sides = [((-2, 0, -2), (2, 5, -1)), ((-2, 0, 1), (2, 5, 2)), ((-2, 0, -2), (-1, 5, 2)), ((1, 0, -2), (2, 5, 2))]
    user = walk(visit(*sides))
    user.send(events.KeyDown("w"))
    user.hold("e", 2, 0.1)
    assert user.place()[2] < -2
    user.send(events.KeyUp("w"))
    user.wait(1.5, 0.25)
    user.hold("w", 9, 0.25)
    assert "fell off" in user.said or user.place()[1] > 0
    assert user.state.view.walker and user.place()[1] == pytest.approx(EYE, abs=0.01)


def test_a_moving_floor_carries_the_walker_and_a_moving_wall_pushes(visit):
    user = walk(visit(((-2, 0, -2), (2, 0.4, 2)), moves=("translation", [0, 10], [(0, 0, 0), (10, 5, 0)])))
    before = user.place()
    user.wait(4, 0.25)
    assert user.place() - before == pytest.approx((4, 2, 0), abs=0.01)
    user = walk(visit(((-4, 0, -9), (-3, 5, 9)), moves=("translation", [0, 10], [(0, 0, 0), (10, 0, 0)])))
    user.wait(5)
    assert user.place()[0] == pytest.approx(3.3, abs=0.1)


def test_from_outside_a_walk_starts_on_low_ground_and_faces_open_space(visit):
    user = walk(visit(((-9, 0, -9), (9, 9, -1)), eye=(0, 30, 90)))
    assert user.place()[1] == pytest.approx(EYE, abs=0.01) and abs(user.state.camera.axes[2, 2]) < 0.7


def test_the_camera_rides_with_a_part_and_turns_with_it(visit):
    quarter = [(0, 0, 0, 1), (0, np.sqrt(0.5), 0, np.sqrt(0.5))]
    user = visit(((4, 1, -1), (6, 3, 1)), moves=("rotation", [0, 5], quarter))
    user.press("[", "y")
    user.wait(1, 0.25)
    before = user.place(), user.project(user.corners(*user.selected))
    user.wait(2.5, 0.25)
    assert user.place() == pytest.approx(rotate(45, (0, 1, 0))[:3, :3] @ before[0])
    assert user.project(user.corners(*user.selected)) == pytest.approx(before[1]) and not user.unsaved


def test_a_gamepad_flies_by_how_far_it_is_pushed_picks_and_walks(visit):
    user = visit(((-1, 2, -19), (1, 4, -18)))
    gone = []
    for amount in (0.25, 0.5):
        before = user.place()[2]
        user.send(events.Pad("leftstickup", amount))
        user.wait(0.5, 0.25)
        user.send(events.Pad("leftstickup", 0))
        user.wait(1.5, 0.25)
        gone.append(before - user.place()[2])
    assert gone[0] > 0 and gone[1] == pytest.approx(2 * gone[0], rel=0.05)
    user.send(*(events.Pad(button, amount) for button in ("padx", "pady") for amount in (1, 0)))
    assert "part1" in user.selected and user.state.view.walker and user.state.keys.label("walk") == "Pad Y"


def test_a_ride_with_a_group_that_stays_follows_its_moving_parts(open_files):
    scene = raster.Scene()
    part = scene.add(None, name="fleet").add(CUBE)
    scene.clips = [Clip("sail", [Channel(part, "translation", [0, 10], [(0, 0, 0), (10, 0, 0)])])]
    user = open_files(scene=scene)
    user.send(events.Resize((64, 48)))
    user.press("]", "y")
    user.wait(1, 0.25)
    before = user.state.camera.eye
    user.wait(2, 0.25)
    assert user.selected[-1] == "fleet" and user.state.camera.eye - before == pytest.approx((2, 0, 0))
