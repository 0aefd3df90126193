"""Simulated scenes through the chain of `har supervise`: the robot must stop, or must not."""

from dataclasses import replace

import numpy as np
import pytest

from har_nodes.core.robot import Robot
from har_nodes.core.safety_state import Cause, State
from har_nodes.core.shapes import Shape
from har_nodes.simulation import motions
from har_nodes.simulation.actor import Actor
from har_nodes.simulation.body import Physique
from har_nodes.simulation.camera import Sensor
from har_nodes.simulation.motions import CRAWLING, SQUATTING
from har_nodes.simulation.room import Box, Room, Viewpoint, cabinet, chair, moved
from support import random_cells
from support.pose import need_pose_model
from support.trials import (
    ARM,
    ARM_MOTION,
    BASE,
    GRACE,
    POSTURES,
    WALL_CAMERA,
    Trial,
    arm,
    arm_room,
    cover,
    dark,
)

GREY = (150, 150, 150)
DOOR = (3.5, 3.3)
OPPOSITE = Viewpoint((6.8, 0), 2.2, 25, 180)
HALL = {"low": (-2, -5, 0), "high": (14, 5, 3)}


def visitor(to=(3.5, 0.1), height=1.75, start=DOOR, track=1, enters=2.0):
    return Actor(track, start, -90, Physique(height=height), enters).walk(to, speed=1.3)


def machine(height, at=(3.35, 0.35)):
    return Box((*at, height / 2), (0.5, 1.0, height), GREY)


def assert_stops(trial, within=None):
    """The robot ran at first, never moved beside anyone, and is stopped in the end."""
    result = trial.run()
    assert result.scales.max() > 0, result
    assert result.moved_within(within, known_only=False) <= GRACE, result
    assert result.last.state == State.STOP, result
    return result


def stays(actor, seconds=8.0, **scene):
    return Trial([actor.until(seconds)], seconds, **scene)


@pytest.mark.parametrize("height", [1.0, 1.2, 1.4])
def test_someone_who_crouches_behind_a_machine_is_still_there(height):
    actor = visitor((3.9, 0.3)).move(SQUATTING, 0.8)
    result = assert_stops(stays(actor, 9, room=arm_room(machine(height))))
    assert not result.last.latched, result


def test_someone_who_comes_out_again_and_leaves_needs_no_reset():
    actor = (
        visitor((3.9, 0.3))
        .move(SQUATTING, 0.8)
        .wait(4)
        .move(motions.STANDING, 0.8)
        .walk(DOOR, speed=1.3)
    )
    result = Trial([actor], actor.leaves + 2, arm_room(machine(1.4))).run()
    assert result.moved_within() <= GRACE
    assert any(each.cause == Cause.HIDDEN_PERSON for _, each in result.decisions), result
    assert result.last.state == State.RUN, result


@pytest.mark.parametrize("route", [[(2.6, 0.6)], [(4.6, 1.2), (4.6, -0.5), (4.6, 1.2)]])
def test_someone_who_passes_by_does_not_take_over_a_hidden_person(route):
    passer = Actor(2, DOOR, -90, Physique(height=1.75), 6.0).walk(*route, DOOR, speed=1.5)
    hidden = visitor((3.9, 0.3)).move(SQUATTING, 0.8).until(passer.leaves + 3)
    assert_stops(Trial([hidden, passer], hidden.leaves, arm_room(machine(1.4))))


@pytest.mark.parametrize(
    ("height", "direction"), [(0.9, "backward"), (1.2, "left"), (1.2, "forward")]
)
def test_someone_who_falls_behind_a_bench_is_still_there(height, direction):
    actor = visitor((4.2, 0.9), start=(4.2, 3.3)).wait(0.5).fall(direction)
    bench = Box((3.5, 1.0, height / 2), (0.6, 2.6, height), GREY)
    assert_stops(stays(actor, 9, room=arm_room(bench)))


@pytest.mark.parametrize(
    "robot",
    [
        arm(reach=0.85),
        arm(reach=1.3),
        Robot(ARM_MOTION, (Shape("world", (*ARM, 1), size=(2, 2, 2)),)),
    ],
)
def test_someone_who_steps_into_the_robots_volume_is_still_there(robot):
    assert_stops(stays(visitor((3.1, -0.6)).move(SQUATTING, 1.0), 9, robot=robot))


def test_someone_who_steps_just_out_of_view_is_still_there():
    at = (2.6, -0.9)
    actor = Actor(1, (4, 3), enters=2.0).walk((2.2, -0.1), (1.7, -1.4), speed=1.4)
    assert_stops(stays(actor, 10, room=arm_room(at=at), robot=arm(at)))


def test_someone_who_is_seen_to_go_behind_a_screen_may_be_anywhere_behind_it():
    screen = Box((2.9, 0.45, 1.0), (0.05, 1.5, 2.0), GREY)
    actor = Actor(1, (5.5, 3.3), enters=2.0).walk((4.5, 1.2), (3.5, 0.1), speed=1.3)
    assert_stops(stays(actor, room=arm_room(screen)))


@pytest.mark.parametrize("fault", [dark(skin=True), dark(), dark(0.7), dark(0.3)])
def test_dark_clothes_hide_nobody(fault):
    assert_stops(stays(visitor(), 6, alter=fault))


def test_someone_in_dark_clothes_is_conserved_too():
    actor = visitor((3.9, 0.3)).move(SQUATTING, 0.8)
    assert_stops(stays(actor, 9, room=arm_room(machine(1.4)), alter=dark(skin=True)))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (cover(3, 0.38, 0.6), "no depth"),
        (cover(3, 0, 0.53, 450), "lens"),
        (cover(3, 0, 0.6), "blind"),
    ],
)
def test_a_covered_lens_stops_it_with_nobody_there(fault, reason):
    assert reason in assert_stops(Trial([], 4, alter=fault)).last.reason


@pytest.mark.parametrize("fault", [cover(0, 0, 0.53, 450), cover(0, 0, 0.6)])
def test_a_cell_cannot_be_confirmed_through_a_covered_lens(fault, caplog):
    assert not Trial([], 3, alter=fault).run().scales.any()
    assert "lens" in caplog.text


def test_space_that_one_camera_sees_free_is_free():
    def sheet(time):  # it is hung up near the first camera, far from the robot
        return (Box((0.9, -0.25, 1.9), (0.05, 0.25, 0.25), GREY),) * (time > 2.5)

    at = (4.6, -1.2)
    beside = replace(WALL_CAMERA, at=(0.0, -1.5))
    scene = Trial([], 5, arm_room(at=at, movers=[sheet]), arm(at))
    assert scene.run().last.state == State.STOP
    assert replace(scene, views=(WALL_CAMERA, beside)).run().last.state == State.RUN


@pytest.mark.parametrize("buffers", [1, 2, 3])
def test_a_driver_that_cycles_old_images_is_noticed(buffers):
    kept = []

    def cycle(shot, camera):
        kept.append(shot.frame.depth)
        return (
            replace(shot.frame, depth=kept[24 - len(kept) % buffers])
            if len(kept) > 25
            else shot.frame
        )

    assert "frozen" in assert_stops(stays(visitor(enters=2.5), 5, alter=cycle)).last.reason


def test_a_head_alone_above_a_machine_counts_with_no_reading_behind_it():
    room = arm_room(Box((3.5, 1.7, 0.8), (0.6, 3.6, 1.6), GREY), **HALL)
    assert_stops(stays(visitor((4.2, 0.3), start=(4.2, 3.4)), 6, room=room))


def test_an_arm_alone_counts():
    at = (3.5, -1.6)
    outside = Actor(1, (3.4, -2.85), 90, Physique(), 2.0).wait(1)
    outside.move(motions.trunk(10) | motions.arms(90, 0, 90, 0), 1.0)
    behind = Actor(1, (3.9, 0.3), -90, Physique()).wait(3).move({"right_arm": (90, 0, 90, 0)}, 1.0)
    for trial in (
        stays(outside, 5, room=arm_room(at=at), robot=arm(at)),
        stays(behind, 5, room=arm_room(*cabinet((3.3, 0.5)))),
    ):
        result = trial.run()
        assert result.scales[25] == 1 and not result.scales[45:].any(), result


@pytest.mark.parametrize("posture", POSTURES)
def test_nobody_is_missed_at_the_start(posture):
    """The robot waits for a confirmation and, with one from before, sees who has come since."""
    actor = Actor(1, (3.5, 0.1), -90).begin(POSTURES[posture])
    unconfirmed = stays(actor, 2.5, empty_at=None).run()
    assert not unconfirmed.scales.any()
    assert unconfirmed.last.cause in (Cause.NOT_CONFIRMED, Cause.DANGER)
    later = Actor(1, (3.5, 0.1), -90, enters=2.0).begin(POSTURES[posture])
    off = lambda shot, camera: None if 1 < shot.truth.time < 2.2 else shot.frame  # noqa: E731
    assert not stays(later, 5, alter=off).run().scales[13:].any()


@pytest.mark.parametrize(("height", "posture"), [(0.9, {}), (1.75, SQUATTING), (0.8, CRAWLING)])
def test_nobody_fades_into_the_background(height, posture):
    actor = (
        Actor(1, DOOR, -90, Physique(height=height), 2.0).begin(posture).move({"at": (3.5, 0.4)}, 3)
    )
    assert_stops(stays(actor, 42, sensor=Sensor(160, 120, 5, color=False)))


def test_someone_who_carries_a_box_that_hides_them_counts():
    actor = Actor(1, (6.5, 2.5), enters=2.0).walk((4.4, -0.4))

    def panel(time):
        x, y, _ = actor.joints(np.array([time]))[0, 0]
        return (Box((x - 0.35, y, 1.05), (0.3, 1.0, 1.8), GREY),) * (time > 2)

    assert_stops(stays(actor, room=arm_room(movers=[panel])))


def cart(at):
    return (Box((*at, 0.55), (0.7, 0.9, 1.1), GREY),)


def test_a_parked_cart_costs_one_confirmation():
    room = arm_room(movers=[moved(cart, (3.5, 4.5), (3.5, 0.9), (1, 3))])
    assert Trial([], 6, room).run().last.state == State.STOP
    assert Trial([], 8, room, empty_at=5).run().last.state == State.RUN


def test_a_cart_that_is_parked_out_of_reach_costs_none():
    room = arm_room(movers=[moved(cart, (6.0, 5.0), (6.0, 2.6), (1, 3))])
    result = Trial([], 40, room, sensor=Sensor(160, 120, 5, color=False)).run()
    assert result.scales[15:].min() == 1, result


def test_the_place_of_a_cart_that_was_confirmed_is_watched_again_when_it_has_gone():
    room = arm_room(movers=[moved(cart, (3.5, 0.9), (3.5, 5.0), (1, 3))])
    crouched = Actor(1, (3.5, 0.9), body=Physique(height=1.2), enters=7.0).begin(SQUATTING)
    result = assert_stops(stays(crouched, 9, room=room))
    assert result.scales[69] == 1, result


def stack(at):
    return (Box((*at, 1.05), (0.3, 1.0, 2.1), GREY),)


@pytest.mark.parametrize("seen_to_go_there", [False, True])
def test_someone_behind_a_thing_that_is_taken_away_is_not_the_room(seen_to_go_there):
    actor = visitor((4.2, 0.4), start=(4.2, 3.0)) if seen_to_go_there else Actor(1, (4.2, 0.4))
    room = arm_room(movers=[moved(stack, (3.5, 0.35), (3.5, 4.5), (5, 7))])
    result = stays(actor, 11, room=room).run()
    assert result.scales.any() and not result.scales[62:].any(), result


def test_a_thing_may_be_taken_from_before_a_wall_and_put_back():
    def panel(time):
        return stack((4.9, 0.4)) * (not 3 < time < 5)

    result = Trial([], 7, arm_room(movers=[panel], high=(5.5, 3.5, 3))).run()
    assert result.scales[26:].min() == 1, result


def test_furniture_of_a_persons_shape_is_confirmed_with_the_rest():
    view = Viewpoint((0.2, -1.1), 2.76, 30, -4)
    result = Trial(
        [], 3, arm_room(*cabinet((2.4, 0.8), 60), *chair((2.7, -2.5))), views=(view,)
    ).run()
    assert result.last.state == State.RUN, result


def test_a_cell_with_someone_walking_in_it_cannot_be_confirmed(caplog):
    assert not stays(visitor(enters=0), 5, empty_at=2.0).run().scales.any()
    assert "refused, track 1 is" in caplog.text


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"believed": (replace(WALL_CAMERA, tilt=-25),)}, "off the floor that it sees"),
        ({"believed": (replace(WALL_CAMERA, tilt=0.44),)}, "off the floor that it sees"),
        ({"believed": (replace(WALL_CAMERA, height=1.2),)}, "above the floor that it sees"),
        ({"robot": arm((3.5, -100))}, "the robot is 9"),
        ({"robot": arm(reach=4.0)}, "the robot's volume covers"),
    ],
)
def test_a_robot_file_that_does_not_fit_the_view_is_a_stop(changes, reason):
    result = Trial([], 2.5, **changes).run()
    assert not result.scales.any()
    assert reason in result.last.reason


def test_a_camera_that_creeps_round_is_noticed():
    def creep(time):
        return replace(WALL_CAMERA, facing=-max(time // 1 - 2, 0))

    assert_stops(Trial([], 18, views=(creep,), sensor=Sensor(160, 120, 5, color=False)))


@pytest.mark.parametrize("color", [False, True])
def test_a_slow_slump_latches_and_tying_shoes_does_not(color):
    if color:
        need_pose_model()
    far = (6.3, -3.0)
    scene = {"room": arm_room(at=far), "robot": arm(far), "sensor": Sensor(320, 240, 10, color)}
    slump = (
        visitor((3.3, 0.8), start=(3.3, 2.2), enters=1).move(SQUATTING, 2).move(motions.SUPINE, 2)
    )
    result = stays(slump, 12, **scene).run()
    assert result.last.latched, result
    shoes = visitor((3.3, 0.8), start=(3.3, 2.2), enters=1).move(motions.CROUCHED, 0.6)
    result = stays(shoes.move(SQUATTING | motions.trunk(75), 0.6), 8, **scene).run()
    assert result.last.state == State.RUN, result


def drive(speed=0.7, height=1.0, tilt=10):
    return lambda time: Viewpoint((speed * max(time - 1.5, 0), 0), height, tilt)


def base(actors, seconds=6.5, view=None, room=None, **options):
    actors = [each.until(seconds) for each in actors]
    room = room or Room(**HALL)
    return Trial(
        actors, seconds, room, BASE, (view or drive(),), empty_at=None, moving=True, **options
    )


@pytest.mark.parametrize("posture", ["stand", "squat", "sit", "supine", "prone"])
@pytest.mark.parametrize("wall", [5.6, 14])
def test_a_base_stops_for_someone_in_any_posture(posture, wall):
    actor = Actor(1, (4.8, -0.3), 90, Physique()).begin(POSTURES[posture])
    assert_stops(base([actor], room=Room((-2, -5, 0), (wall, 5, 3))))


@pytest.mark.parametrize(
    "fault",
    [
        dark(skin=True),
        dark(0.7),
        cover(2, 0.33, 0.67),
        cover(2, 0, 1, bottom=0.7),
        cover(2, 0, 0.5, 450),
    ],
)
def test_a_base_stops_for_what_it_cannot_see_through(fault):
    assert_stops(base([Actor(1, (4.8, 0), body=Physique())], alter=fault))


@pytest.mark.parametrize(
    "route", [[(0.45, 0)], [(0.3, 0)], [(0.9, 0.3), (0.1, 0.8)], [(0.7, 0), (0.7, 1.0)]]
)
def test_someone_who_comes_close_to_a_base_is_still_there(route):
    actor = Actor(1, (3.5, 0.3), body=Physique(), enters=2.0).walk(*route, speed=1.4)
    assert_stops(base([actor], 9, drive(0)))


def test_a_base_stops_for_dark_clothes_behind_a_pallet():
    room = Room((-2, -5, 0), (5.8, 5, 3), furniture=(Box((4.3, 1, 0.5), (0.8, 1, 1), GREY),))
    assert_stops(base([Actor(1, (5, 0.9), 180)], room=room, alter=dark()))


def wire_fence():
    posts = [Box((x, 1.1, 1), (0.05, 0.05, 2), GREY) for x in np.arange(2, 9, 1.5)]
    upright = [Box((x, 1.1, 1.05), (0.006, 0.006, 1.8), GREY) for x in np.arange(2, 8, 0.1)]
    level = [Box((5, 1.1, z), (6, 0.006, 0.006), GREY) for z in np.arange(0.2, 2, 0.1)]
    return *posts, *upright, *level


def open_racks():
    parts = [((x, y, 1.1), (0.06, 0.06, 2.2)) for x in (-0.6, 0.6) for y in (-0.25, 0.25)]
    parts += [((0, 0, z), (1.2, 0.5, 0.04)) for z in (0.15, 0.7, 1.25, 1.8)]
    parts += [((x, 0, z), (0.35, 0.35, 0.3)) for x, z in ((-0.3, 0.32), (0.25, 0.87))]
    places = [(x, y, 0) for x in np.arange(2, 8, 1.3) for y in (-1, 1)]
    return tuple(Box(tuple(np.add(at, to)), size, GREY) for to in places for at, size in parts)


@pytest.mark.parametrize(("things", "seconds"), [(wire_fence, 10), (open_racks, 5)])
def test_a_base_drives_past_things_that_give_scattered_readings(things, seconds):
    result = base([], seconds, room=Room(furniture=things(), **HALL)).run()
    assert result.speeds()[0] > 0.95, result


def test_someone_before_the_lens_of_a_base_from_the_start_holds_it():
    assert not base([Actor(1, (0.45, 0.3), body=Physique())], 3, drive(0)).run().scales.any()


def test_a_base_with_a_fixed_cameras_setting_does_not_run_blind():
    trial = replace(
        base([Actor(1, (4.8, 0), body=Physique(), enters=1)]), moving=False, empty_at=0.5
    )
    result = trial.run()
    assert result.moved_within() == 0 and result.last.state == State.STOP, result


def test_a_thing_in_the_path_gets_the_braking_distance_and_one_beside_it_none():
    def room(y):
        return Room(furniture=(Box((3.6, y, 0.25), (0.5, 0.5, 0.5), GREY),), **HALL)

    beside, ahead = (base([], 6.2, room=room(y)).run() for y in (0.8, 0))
    assert beside.scales[25:].min() == 1, beside
    gaps = 3.35 - 0.05 - 0.7 * np.maximum(np.array(ahead.times) - 1.5, 0)
    assert ahead.scales[25:][gaps[25:] > 0.75].min() == 1, ahead
    assert not ahead.scales[gaps < 0.15].any() and ahead.last.cause == Cause.OBSTACLE, ahead


HARD_CELLS = {
    100385: "out of view and toward the robot, from just outside the stop distance",
    100397: "only feet show, for a third of a second",
    100498: "a patch's id leaps from a child inside the reach to a passer-by",
    100794: "dark clothes, and then inside the reach",
    100857: "a head alone, above a machine and before no reading",
    100898: "a passer-by follows someone of unknown height behind a machine",
    110648: "a passer-by shows as a patch at first, and then as a track",
    200503: "a base, and a child who returns no depth at all",
    200541: "a glimpse of dark clothes that return a few readings",
    200923: "a base, and dark clothes before no reading",
    200942: "a child in dark clothes keeps still, as a patch of noise would",
    300117: "a fifth of a second of a child's side, at the edge of the view",
    300460: "a child moves about inside the reach, of which three cameras see most",
}


@pytest.mark.parametrize("seed", [*range(12), *HARD_CELLS])
def test_in_random_cells_the_robot_never_moves_beside_anyone(seed):
    result = random_cells.hazard(seed).run()
    assert result.moved_within() <= GRACE, result


#: In the last three, specks of noise come together as a person's traces would.
@pytest.mark.parametrize("seed", [*range(8), 1110, 1122, 1185])
def test_in_harmless_random_cells_it_keeps_its_speed(seed):
    result = random_cells.harmless(seed).run()
    speed, allowed = result.speeds()
    assert speed > 0.9 * allowed and result.last.state == State.RUN, result
