"""What the launch files start. `launch` itself is optional here, so their plans are run without."""

import json
import runpy
from itertools import islice
from pathlib import Path

import pytest

from har_nodes import InputError, write_skeletons
from har_nodes.core.files import read_yaml, resource
from har_nodes.recordings.rgbd_bags import write_rgbd
from har_nodes.ros.launch.arguments import misspelt, plan
from har_nodes.ros.launch.parent import Parent
from har_nodes.ros.launch.plan import Pipeline
from har_nodes.simulation import scripts
from har_nodes.simulation.camera import Sensor, film

SKELETON_NODES = ["skeleton_preprocessor", "dsd_featurizer", "activity_classifier"]
CAMERA_NODES = ["kinect_bridge", "silhouette_tracker"]


@pytest.mark.parametrize(
    ("given", "executables", "sources"),
    [
        ({}, SKELETON_NODES, '["activities", "skeletons/raw"]'),
        (
            {"camera": "realsense"},
            [*CAMERA_NODES, "pose_estimator", *SKELETON_NODES],
            '["activities", "silhouettes", "skeletons/raw"]',
        ),
        (
            {"camera": "azure_kinect"},
            [*CAMERA_NODES, *SKELETON_NODES],
            '["activities", "silhouettes", "skeletons/raw"]',
        ),
        (
            {"camera": "realsense", "pose": "False"},
            [*CAMERA_NODES, "activity_classifier"],
            '["activities", "silhouettes"]',
        ),
    ],
)
def test_a_live_pipeline_has_a_supervisor_that_needs_all_of_it(given, executables, sources):
    processes = plan(given, replay=False).processes
    assert list(processes) == [*executables, "safety_supervisor", "incident_recorder"]
    assert f"sources:={sources}" in processes["safety_supervisor"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"camera": "realsens"}, "did you mean 'realsense'"),
        ({"composed": "true", "respawn": "true"}, "leave out composed"),
        ({"remappings": "/tf=tf"}, "not of the form from:=to"),
        ({"robot_file": "absent.yaml"}, "absent.yaml: No such file"),
        ({"composed": "maybe"}, "composed must be true or false"),
        ({"namespace": "cell 4"}, "not a ROS name"),
        ({"params_file": "absent.yaml"}, "absent.yaml: No such file"),
    ],
)
def test_a_bad_argument_is_named(given, message):
    with pytest.raises(InputError, match=message):
        plan(given, replay=False)


def test_a_launch_file_for_cameras_needs_one_from_its_arguments_or_the_robot_file(tmp_path):
    with pytest.raises(InputError, match="no camera"):
        plan({}, replay=False, needs_camera=True)
    robot = read_yaml(resource("config/robots/arm.yaml"))
    robot["cameras"][0] |= {"name": "left", "preset": "realsense"}
    (tmp_path / "robot.yaml").write_text(json.dumps(robot))
    chosen = plan({"robot_file": str(tmp_path / "robot.yaml")}, replay=False, needs_camera=True)
    assert any(name.endswith("kinect_bridge") for name in chosen.processes)


def test_a_slip_is_told_from_the_arguments_of_a_parent():
    nav2 = ["use_namespace", "x_pose", "y_pose", "use_respawn", "use_composition", "robot_name"]
    assert misspelt([*nav2, "robot_fle", "pose"], replay=False) == [
        "unknown argument 'robot_fle': did you mean 'robot_file'?"
    ]


@pytest.mark.parametrize(
    ("pushed", "given", "namespace"),
    [
        ("", {}, "/har"),
        ("", {"namespace": "left"}, "/left"),
        ("", {"namespace": ""}, "/"),
        ("/robot1", {}, "/robot1/har"),
        ("/robot1", {"namespace": "front"}, "/robot1/front"),
        ("/robot1", {"namespace": "bot1"}, "/robot1/bot1"),
        ("/robot1", {"namespace": "/har"}, "/har"),
        ("/robot1", {"namespace": ""}, "/robot1"),
        ("/fleet/robot1", {"namespace": "robot1"}, "/fleet/robot1"),
        ("", {"namespace": "robot1", "use_namespace": "True"}, "/robot1"),
    ],
)
def test_a_pushed_namespace_is_applied_once(pushed, given, namespace):
    assert Parent(pushed).place(given, nav2=False)["namespace"] == namespace


@pytest.mark.parametrize(
    ("parent", "given", "nav2", "tf"),
    [
        (Parent(), {}, True, "/tf"),
        (Parent(), {"namespace": "left"}, True, "/tf"),
        (Parent("/robot1"), {}, False, "/tf"),
        (Parent("/robot1"), {}, True, "/robot1/tf"),
        (Parent("/robot1"), {"remappings": "/tf:=/tf"}, True, "/tf"),
        (Parent("/robot1", [("/tf", "tf")]), {"namespace": "front"}, False, "/robot1/tf"),
        (Parent("", [("/tf", "tf")]), {}, False, "/tf"),
        (Parent("", [("/tf", "tf")]), {"namespace": "robot1"}, False, "/robot1/tf"),
        (Parent(), {"namespace": "robot1", "use_namespace": "true"}, False, "/robot1/tf"),
    ],
)
def test_the_nodes_hear_the_robots_own_tf(ros, parent, given, nav2, tf):
    import rclpy

    words = Pipeline(**parent.place(given, nav2)).ros_arguments()
    node = rclpy.create_node("trial", context=ros.context, cli_args=words)
    assert node.resolve_topic_name("/tf") == tf
    node.destroy_node()


def test_a_replay_is_on_loopback_in_its_own_domain_with_no_adapters(tmp_path, monkeypatch):
    shots = islice(film(scripts.demo(), Sensor(160, 120, color=False)), 2)
    write_rgbd(tmp_path / "a.mcap", (shot.frame for shot in shots))
    monkeypatch.setenv("ROS_DOMAIN_ID", "215")
    first, second = (plan({"recording": str(tmp_path / "a.mcap")}, replay=True) for _ in range(2))
    assert len({215, first.domain.id, second.domain.id}) == 3
    assert first.domain.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert "adapters:=false" in first.processes["safety_supervisor"]
    assert "pose_estimator" not in first.processes


@pytest.mark.parametrize("composed", ["false", "true"])
@pytest.mark.cell
def test_a_planned_replay_runs(ros, tmp_path, composed):
    from har_nodes.ros.topics.base import ACTIVITIES

    write_skeletons(tmp_path / "a b.csv", scripts.take("wave").skeletons())
    (tmp_path / "danger.yaml").write_text("wave: danger")
    parameters = f"/**: {{ros__parameters: {{danger_file: {tmp_path / 'danger.yaml'}}}}}"
    (tmp_path / "parameters.yaml").write_text(parameters)
    given = {"recording": tmp_path / "a b.csv", "params_file": tmp_path / "parameters.yaml"}
    given |= {"namespace": "cell", "domain": ros.domain, "composed": composed, "loop": "true"}
    given |= {"use_sim_time": "true", "rate": "4"}
    heard = ros.collect(ACTIVITIES.message_type, "/cell/activities")
    processes = plan({name: str(value) for name, value in given.items()}, replay=True).processes
    started = [ros.run(executable, *words) for executable, words in processes.items()]
    ros.wait(lambda: any((p.label, p.danger) == ("wave", 2) for m in heard for p in m.activities))
    ros.wait(lambda: ros.node.count_publishers("/cell/safety/state"))
    assert [process.interrupt() for process in started] == [0] * len(started)


@pytest.mark.parametrize("file", sorted(Path(__file__).parents[2].glob("launch/*.py")), ids=str)
def test_each_launch_file_declares_the_arguments(file):
    pytest.importorskip("launch_ros")
    description = runpy.run_path(str(file))["generate_launch_description"]()
    names = {argument.name for argument in description.get_launch_arguments()}
    assert names >= {"namespace", "model", "params_file", "use_sim_time", "composed"}
