"""The coverage map of `har doctor`."""

import re

import cv2
import yaml

from har_nodes.core.files import resource
from har_nodes.offline.decisions import supervise
from har_nodes.recordings.rgbd_bags import write_rgbd
from har_nodes.simulation.camera import Sensor, film
from har_nodes.simulation.room import Box, Room, Viewpoint
from har_nodes.simulation.scene import FRAME_ID, Scene

ROBOT = {"top_speed": 1.0, "stopping_time": 0.1, "fixed_frame": "world"}
ROBOT["volume"] = [{"frame": "world", "at": [4, 0, 0.7], "radius": 0.3}]


def robot_file(folder, *poses):
    cameras = [
        {"camera": f"{FRAME_ID}{n or ''}", "frame": "world", "at": at, "rpy_degrees": turn}
        for n, (at, turn) in enumerate(poses)
    ]
    (folder / "robot.yaml").write_text(yaml.safe_dump(ROBOT | {"cameras": cameras}))
    return folder / "robot.yaml"


def blind_share(text):
    return int(re.search(r"(\d+)% \(", text)[1])


def test_a_second_camera_closes_the_approach_that_the_first_leaves_open(har, tmp_path):
    def plan(*poses):
        robot = robot_file(tmp_path, *poses)
        options = "--map", tmp_path / "map.png", "--field-of-view", 87
        return har("doctor", "--robot-file", robot, *options, "--depth-range", 8).stdout

    aimed_left = [0, 0, 2.5], [0, 30, 40]
    one, two = plan(aimed_left), plan(aimed_left, ([0, 0, 2.5], [0, 30, -30]))
    assert re.search(r"walk unseen to within 0\.\d m, on the robot's \S* ?-y side", one), one
    assert blind_share(one) > 25
    assert blind_share(two) == 0 and "unseen" not in two
    assert cv2.imread(str(tmp_path / "map.png")).std() > 10


def test_a_bag_gives_the_real_shadows(har, tmp_path):
    def from_bag(*furniture):
        scene = Scene(
            [], 1.2, Viewpoint(height=2.5, tilt=28), Room((-1, -6, 0), (7.5, 6, 4), furniture)
        )
        write_rgbd(tmp_path / "a.mcap", (s.frame for s in film(scene, Sensor(320, 240, 10, False))))
        robot = robot_file(tmp_path, ([0, 0, 2.5], [0, 28, 0]))
        return har(
            "doctor", tmp_path / "a.mcap", "--robot-file", robot, "--map", tmp_path / "map.png"
        ).stdout

    bare, screened = from_bag(), from_bag(Box((3.0, 0.9, 1.2), (0.1, 1.0, 2.4), (99, 99, 99)))
    assert blind_share(screened) > blind_share(bare) + 15
    assert re.search(r"walk unseen to within 0\.\d m, on the robot's \S* ?\+y side", screened), (
        screened
    )


def test_zones_are_drawn_and_those_that_cannot_be_right_are_named(har, tmp_path):
    def plan(fails=False, **zone):
        robot = robot_file(tmp_path, ([0, 0, 2.5], [0, 30, 0]))
        walkway = {"name": "walkway", "frame": "world", "at": [4, 2, 1], "size": [4, 2, 2]}
        robot.write_text(robot.read_text() + yaml.safe_dump({"zones": [walkway | zone]}))
        return har("doctor", "--robot-file", robot, "--map", tmp_path / "map.svg", fails=fails)

    plan(guarded=True)
    assert "zone walkway, guarded" in (tmp_path / "map.svg").read_text()
    assert "'walkway' is left out" in plan(frame="wrold").stderr
    assert "reaches into" in plan(fails=True, guarded=True, at=[4, 1.2, 1]).stderr


def test_a_rule_whose_zone_is_out_of_sight_is_named(har, tmp_path):
    robot = robot_file(tmp_path, ([0, 0, 2.5], [0, 30, 0]))
    shapes = {
        "seen": {"at": [3, 0.5, 1], "size": [1, 1, 2]},
        "mat": {"at": [3, 0, 0], "size": [1, 1, 0]},
        "behind": {"at": [-9, 0, 1], "radius": 1},
        "half": {"at": [4, 0, 1], "size": [0.2, 9.4, 2]},  # the view is 4.7 m wide there
    }
    zones = [{"name": name, "frame": "world"} | shape for name, shape in shapes.items()]
    zones.append(zones[2] | {"name": "no_rule"})
    rules = [{"name": name, "zone": name} for name in shapes]
    robot.write_text(robot.read_text() + yaml.safe_dump({"zones": zones, "rules": rules}))
    told = har("doctor", "--robot-file", robot, "--map", tmp_path / "map.png").stdout
    assert re.findall(r"rule '(\w+)' can miss someone, since (\d+)%", told) == [
        ("behind", "100"),
        ("half", "50"),
    ]


def test_the_example_of_rules_sees_its_zones(har, tmp_path):
    robot = resource("config/robots/rules.yaml")
    told = har("doctor", "--robot-file", robot, "--map", tmp_path / "map.png").stdout
    assert "can miss someone" not in told


def test_confirming_the_empty_cell_names_a_screened_zone_but_not_a_bin_whose_rim_shows(tmp_path):
    screen, bin = ((3.0, 1.2, 1.2), (0.1, 1.2, 2.4)), ((3.0, -1.0, 0.4), (0.6, 0.6, 0.8))
    room = Room((-1, -6, 0), (7.5, 6, 4), [Box(*each, (99, 99, 99)) for each in (screen, bin)])
    shots = film(Scene([], 1.5, Viewpoint(height=2.5, tilt=28), room), Sensor(160, 120, 10, False))
    write_rgbd(tmp_path / "a.mcap", (each.frame for each in shots))
    zones = [
        {"name": "screened", "frame": "world", "at": [4, 1.6, 1], "size": [0.6, 0.6, 2]},
        {"name": "bin", "frame": "world", "at": [3, -1, 0.6], "size": [0.5, 0.5, 0.4]},
    ]
    rules = [{"name": "closed", "zone": "screened"}, {"name": "in", "zone": "bin", "hands": True}]
    robot, cells = robot_file(tmp_path, ([0, 0, 2.5], [0, 28, 0])), []
    robot.write_text(robot.read_text() + yaml.safe_dump({"zones": zones, "rules": rules}))
    list(supervise(tmp_path / "a.mcap", robot, prepare=lambda _, cell: cells.append(cell)))
    accepted, reply = cells[0].supervisor.confirm_empty(cells[0].time)
    assert accepted and re.findall(r"(\d+)% of zone '(\w+)'", reply) == [("100", "screened")], reply
