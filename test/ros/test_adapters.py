"""Each adapter against the ways in which its stack fails to slow or stop."""

import math

import pytest

pytest.importorskip("rclpy")

import rclpy
from geometry_msgs.msg import Twist

from har_nodes.core.safety_state import Cause
from har_nodes.core.shapes import Shape
from har_nodes.ros.adapters.mux_inputs import footprint_radius
from support.adapters import BASE, Decisions
from support.robots import MobileBase, Navigation, TrajectoryController, UniversalRobot

NAV2 = {"nav2": True, "twist_mux": True}


@pytest.fixture
def connect(ros, tmp_path):
    def start(adapters, **options):
        decisions = Decisions(ros, tmp_path, adapters, **options)
        ros.wait(lambda: not decisions.problem)
        return decisions

    return start


@pytest.mark.parametrize(("send", "scale"), [("send_trajectory", 0), ("send_goal", 0.5)])
def test_an_arm_that_follows_a_stream_stands_until_full_speed_is_safe(ros, connect, send, scale):
    arm, decisions = TrajectoryController(ros.node), connect({"ros2_control": True})
    arm.stream(getattr(arm, send))
    decisions.repeat(5, lambda: arm.speed == 1)
    decisions.set(scale)
    ros.wait(lambda: arm.speed == 0)
    decisions.set(0.9)
    arm.active = True  # someone activates it again
    ros.wait(lambda: arm.speed == 0)
    decisions.set(1)
    ros.wait(lambda: arm.speed == 1 and not decisions.problem)


def test_one_new_goal_in_a_stop_is_kept_but_a_slow_series_is_not(ros, connect):
    arm, decisions = TrajectoryController(ros.node), connect({"ros2_control": True})
    decisions.set(0)
    decisions.repeat(3)
    arm.send_goal()
    decisions.repeat(10, lambda: arm.active)
    assert arm.speed == 0
    arm.send_goal()
    ros.wait(lambda: not arm.active)


@pytest.mark.parametrize("kind", [{"interface": "velocity"}, {"hardware_scaling": "speed/factor"}])
def test_a_controller_that_ignores_the_factor_is_deactivated(ros, tmp_path, kind):
    arm = TrajectoryController(ros.node, **kind)
    decisions = Decisions(ros, tmp_path, {"ros2_control": True})
    decisions.set(0.5)
    ros.wait(lambda: arm.speed == 0)
    decisions.set(1)
    ros.wait(lambda: arm.speed == 1)


def test_an_effort_controller_is_refused_and_never_dropped(ros, tmp_path):
    arm = TrajectoryController(ros.node, interface="effort")
    decisions = Decisions(ros, tmp_path, {"ros2_control": True})
    decisions.set(0)
    assert "it commands effort" in str(ros.wait(lambda: decisions.errors)[0])
    decisions.repeat(3, lambda: arm.active)


def test_an_arm_that_has_followed_a_stream_is_deactivated_at_shutdown(ros, connect):
    arm, decisions = TrajectoryController(ros.node), connect({"ros2_control": True})
    stream = arm.stream(arm.send_trajectory)
    decisions.repeat(8)
    stream.cancel()
    decisions.repeat(20)
    decisions.set(0, cause=Cause.SHUT_DOWN)
    ros.wait(lambda: not arm.active)


def test_a_controller_that_someone_else_deactivated_is_never_activated(ros, connect):
    arm, decisions = TrajectoryController(ros.node), connect({"ros2_control": True})
    arm.active = False
    arm.stream(arm.send_trajectory)
    decisions.set(0)
    ros.wait(lambda: arm.switches)
    decisions.set(1)
    decisions.repeat(10, lambda: not arm.active)
    ros.wait(lambda: not decisions.problem)


@pytest.mark.parametrize("stamped", [False, True])
def test_a_base_stands_while_nav2_exceeds_the_limit(ros, connect, stamped):
    base, decisions = MobileBase(ros.node, stamped), connect(NAV2)
    ros.wait(lambda: base.speed == 1)
    for motion in ("turn", "graceful", "dock"):
        base.nav2.motion = "follow"
        decisions.set(0.1)
        ros.wait(lambda: base.speed == pytest.approx(0.1))
        base.nav2.motion = motion
        ros.wait(lambda: base.locked and base.speed == 0)
        decisions.repeat(3)
        ros.wait(lambda: base.locked and base.speed == 0)
    decisions.set(0.4)  # which docking keeps
    ros.wait(lambda: base.speed == 0.5)
    base.nav2.motion = "turn"
    decisions.set(1)
    ros.wait(lambda: base.speed == 1)


def test_a_joystick_is_held_to_the_limit_too(ros, connect):
    base, decisions = MobileBase(ros.node), connect(NAV2)
    decisions.set(0.5)
    ros.wait(lambda: base.speed == 0.5)
    ros.collect(Twist, "joy_vel")  # one more input of twist_mux
    joystick, command = ros.node.create_publisher(Twist, "joy_vel", 1), Twist()
    command.linear.y = -0.6
    ros.node.create_timer(0.05, lambda: joystick.publish(command))
    ros.wait(lambda: base.locked and base.speed == 0)  # a late command stops the base too
    decisions.repeat(5)
    assert base.speed == 0


def test_the_footprint_reaches_the_farthest_corner_or_is_unknown():
    base, bumper = Shape(**BASE), Shape(frame="base_link", at=(0.6, 0, 0.1), radius=0.1)
    assert footprint_radius((base,)) == pytest.approx(0.5)
    assert footprint_radius((base, bumper)) == pytest.approx(0.7)
    assert footprint_radius((base, Shape(frame="tool0", radius=0.1))) == math.inf


def test_velocity_types_that_do_not_match_are_named(ros, connect):
    MobileBase(ros.node)
    decisions = connect(NAV2)
    context = rclpy.Context()  # one participant cannot hold a topic with two types
    rclpy.init(args=[], context=context)
    try:
        nav2 = rclpy.create_node("controller_server", namespace="/har", context=context)
        Navigation(nav2, "cmd_vel", stamped=True)
        ros.wait(lambda: "set its use_stamped to true" in decisions.problem)
        nav2.destroy_node()
    finally:
        rclpy.shutdown(context=context)


def test_a_ur_resumes_after_a_slow_pause_and_wakes_at_a_crawl_from_a_slow_play(ros, connect):
    ur, decisions = UniversalRobot(ros.node), connect({"universal_robots": True})
    ur.blocking = {"pause"}
    decisions.set(0)
    ros.wait(lambda: "pause did not answer" in decisions.problem and ur.slider == 0.01)
    decisions.set(1)
    decisions.repeat(30)  # longer than any other service is waited for
    ur.unblock()
    ros.wait(lambda: "play" in ur.calls and ur.speed == 1)

    decisions.set(0)
    ros.wait(lambda: ur.program == "paused")
    ur.blocking, ur.calls = {"play"}, []
    decisions.set(1)
    ros.wait(lambda: "play" in ur.calls)
    decisions.repeat(5, lambda: ur.slider == 0.01)
    decisions.set(0)
    decisions.repeat(3)
    decisions.timer.cancel()  # the pause must already be waiting behind play
    ur.unblock()
    ros.wait(lambda: "pause" in ur.calls and ur.program == "paused")
    decisions.set(1)
    decisions.timer.reset()
    ros.wait(lambda: ur.speed == 1 and not decisions.problem)


@pytest.mark.parametrize("refusing", [set(), {"program_state"}])
def test_an_operators_pause_is_never_resumed(ros, connect, refusing):
    ur, decisions = UniversalRobot(ros.node, "paused"), connect({"universal_robots": True})
    ur.refusing = refusing
    decisions.set(0)
    ros.wait(lambda: "pause" in ur.calls or (not refusing and "program_state" in ur.calls))
    decisions.repeat(3)
    decisions.set(1)
    ros.wait(lambda: ur.slider == 1)
    decisions.repeat(5, lambda: ur.program == "paused")


def test_a_ur_is_paused_even_if_its_state_is_never_told(ros, connect):
    ur, decisions = UniversalRobot(ros.node), connect({"universal_robots": True})
    ros.node.destroy_service(next(s for s in ros.node.services if "program_state" in s.srv_name))
    decisions.set(0)
    ros.wait(lambda: ur.speed == 0 and "no service /dashboard_client/prog" in decisions.problem)
    decisions.set(1)
    ros.wait(lambda: "press play on the pendant" in decisions.problem)


def test_a_program_that_is_stopped_during_our_pause_is_not_started(ros, connect):
    ur, decisions = UniversalRobot(ros.node), connect({"universal_robots": True})
    decisions.set(0)
    ros.wait(lambda: ur.program == "paused" and ur.slider == 0.01)
    decisions.repeat(2)
    ur.program = "stopped"
    decisions.set(1)
    ros.wait(lambda: ur.slider == 1)
    decisions.repeat(5, lambda: ur.program == "stopped")


def test_a_ur_that_cannot_be_paused_is_stopped(ros, connect):
    ur, decisions = UniversalRobot(ros.node, headless=True), connect({"universal_robots": True})
    decisions.set(0)
    ros.wait(lambda: ur.speed == 0)
