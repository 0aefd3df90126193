"""Stand-ins for robot stacks. Each keeps the rules, and the traps, found in that stack's source.

They live on a test's client node. `speed` is the share of top speed at which one is moving.
"""

import math
import time
import uuid

from action_msgs.msg import GoalStatus, GoalStatusArray
from control_msgs.msg import SpeedScalingFactor
from controller_manager_msgs.srv import SwitchController
from geometry_msgs.msg import Twist, TwistStamped
from nav2_msgs.msg import SpeedLimit
from rcl_interfaces.srv import GetParameters
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.parameter import Parameter
from rclpy.task import Future
from std_msgs.msg import Bool, Float32
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory
from ur_dashboard_msgs.srv import GetProgramState
from ur_msgs.srv import SetSpeedSliderFraction

from har_nodes.core.files import read_yaml, resource
from har_nodes.ros.topics.base import LATCHED

CMD_VEL_TIMEOUT = 0.15  # the base controller's, as the docs ask
PLC_TIMEOUT = 0.25


class Navigation:
    """Nav2, always driving. Its speed limit binds path following, and no other `motion`."""

    LINEAR, ANGULAR = 0.5, 1.8  # m/s and rad/s, as Nav2 is shipped

    def __init__(self, node, topic, stamped):
        self.motion, self._limit, self._stamped = "follow", 1.0, stamped
        self._output = node.create_publisher(TwistStamped if stamped else Twist, topic, 10)
        node.create_subscription(SpeedLimit, "/speed_limit", self._take_limit, 10)
        node.create_timer(0.05, self._drive)

    def _take_limit(self, message):
        assert message.percentage
        self._limit = message.speed_limit / 100 or 1.0  # 0 means no limit

    def _drive(self):
        twist = Twist()
        twist.linear.x, twist.angular.z = {
            "follow": (self.LINEAR * self._limit, 0.0),
            "turn": (0.0, self.ANGULAR),  # regulated pure pursuit and the rotation shim
            "graceful": (max(self.LINEAR * self._limit, 0.1), 0.0),
            "dock": (0.25, 0.0),
        }[self.motion]
        self._output.publish(TwistStamped(twist=twist) if self._stamped else twist)


class MobileBase:
    """Nav2, into twist_mux as `config/twist_mux.yaml` sets it, into a base.

    As on Jazzy, Nav2 sends `Twist`, and twist_mux takes `TwistStamped` unless told otherwise.
    `stamped` makes both use that type.
    """

    def __init__(self, node, stamped=False, cmd_vel_timeout=CMD_VEL_TIMEOUT):
        mux = read_yaml(resource("config/twist_mux.yaml"))["twist_mux"]["ros__parameters"]
        self._inputs, self._lock = mux["topics"], mux["locks"]["har"]
        self._node, self._timeout = node, cmd_vel_timeout
        self._heard = dict.fromkeys([*self._inputs, "lock", "base"], -math.inf)
        self.locked, self._command = False, 0.0
        kind = TwistStamped if stamped or mux.get("use_stamped", True) else Twist
        navigation = self._inputs["navigation"]["topic"]
        self.nav2 = Navigation(node, navigation, stamped)
        node.create_subscription(kind, navigation, lambda m: self._mux("navigation", m), 1)
        node.create_subscription(kind, self._inputs["har_stop"]["topic"], self._take_stop, 10)
        node.create_subscription(Bool, self._lock["topic"], self._take_lock, 10)
        self._output = node.create_publisher(kind, "cmd_vel_out", 1)

    @property
    def speed(self):
        return self._command if time.monotonic() - self._heard["base"] <= self._timeout else 0.0

    def _take_lock(self, message):
        self._heard["lock"], self.locked = time.monotonic(), message.data  # and sends nothing

    def _take_stop(self, message):
        now = self._node.get_clock().now().seconds_nanoseconds()[0]
        if isinstance(message, Twist) or now - message.header.stamp.sec <= 5:
            self._mux("har_stop", message)  # the base ignores a command with an old stamp

    def _expired(self, name, settings):
        return 0 < settings["timeout"] < time.monotonic() - self._heard[name]

    def _mux(self, name, message):
        self._heard[name] = time.monotonic()
        floor = self._lock["priority"] if self.locked or self._expired("lock", self._lock) else 0
        live = {
            each: settings["priority"]
            for each, settings in self._inputs.items()
            if settings["priority"] >= floor and not self._expired(each, settings)
        }
        if name == max(live, key=live.get, default=None):
            self._output.publish(message)
            twist = getattr(message, "twist", message)
            shares = twist.linear.x / Navigation.LINEAR, twist.angular.z / Navigation.ANGULAR
            self._heard["base"], self._command = time.monotonic(), max(shares)


class TrajectoryController:
    """joint_trajectory_controller and its manager. It keeps the last scaling factor for ever.

    The first period of each new trajectory is not scaled, so a stream of them is not scaled at all.
    Only a position interface has a scaling input, and `hardware_scaling` overwrites the factor.
    """

    NAME = "joint_trajectory_controller"

    def __init__(self, node, interface="position", hardware_scaling=""):
        self.active, self.switches = True, []
        self._node, self._factor, self._stream, self._goals = node, 1.0, None, []
        self._parameters = {
            "command_interfaces": [interface],
            "speed_scaling.state_interface": hardware_scaling,
            "speed_scaling.command_interface": "",
        }
        name = f"/{self.NAME}"
        if interface == "position":
            topic = f"{name}/speed_scaling_input"
            node.create_subscription(SpeedScalingFactor, topic, self._take_factor, LATCHED)
        self._client = node.create_publisher(JointTrajectory, f"{name}/joint_trajectory", 1)
        status = f"{name}/follow_joint_trajectory/_action/status"
        self._status = node.create_publisher(GoalStatusArray, status, LATCHED)
        node.create_service(GetParameters, f"{name}/get_parameters", self._get_parameters)
        node.create_service(SwitchController, "/controller_manager/switch_controller", self._switch)

    @property
    def speed(self):
        return 0.0 if not self.active else 1.0 if self._stream else self._factor

    def send_trajectory(self):
        self._client.publish(JointTrajectory())

    def send_goal(self):
        """An inactive controller rejects it. Otherwise each change of its status is announced."""
        if self.active:
            goal = GoalStatus()
            goal.goal_info.goal_id.uuid = list(uuid.uuid4().bytes)
            goal.goal_info.stamp = self._node.get_clock().now().to_msg()
            self._goals.insert(len(self._goals) // 2, goal)  # the list is in no order
            for goal.status in (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING):
                self._status.publish(GoalStatusArray(status_list=self._goals))

    def stream(self, send):
        """Start a client that calls `send_trajectory` or `send_goal` again and again."""
        self._stream = self._node.create_timer(0.05, send)
        return self._stream

    def _take_factor(self, message):
        if message.factor >= 0 and not self._parameters["speed_scaling.state_interface"]:
            self._factor = message.factor

    def _get_parameters(self, request, response):
        values = (Parameter(name, value=self._parameters[name]) for name in request.names)
        response.values = [each.get_parameter_value() for each in values]
        return response

    def _switch(self, request, response):
        wanted = self.NAME in request.activate_controllers
        assert wanted or self.NAME in request.deactivate_controllers
        response.ok = wanted != self.active or request.strictness != 2
        self.active = wanted
        self.switches.append(wanted)
        return response


class UniversalRobot:
    """A UR with its program playing. Services named in `refusing` fail.

    The dashboard serves one call at a time, and those named in `blocking` wait for `unblock`.
    It accepts `pause` on a paused program. When `headless`, it does not know the program.
    """

    def __init__(self, node, program="playing", headless=False):
        self.program, self.slider, self.refusing, self.blocking = program, 1.0, set(), set()
        self.calls, self._node, self._headless, self._unblocked = [], node, headless, None
        slider = "/io_and_status_controller/set_speed_slider"
        node.create_service(SetSpeedSliderFraction, slider, self._set_slider)
        dashboard = {"callback_group": MutuallyExclusiveCallbackGroup()}
        for name in ("pause", "play", "stop"):
            node.create_service(
                Trigger, f"/dashboard_client/{name}", self._serve(name), **dashboard
            )
        state = "/dashboard_client/program_state"
        node.create_service(GetProgramState, state, self._tell_state, **dashboard)

    @property
    def speed(self):
        return self.slider if self.program == "playing" else 0.0

    def unblock(self):
        self.blocking = set()
        self._unblocked.set_result(None)

    def _set_slider(self, request, response):
        self.calls.append("slider")
        wanted = request.speed_slider_fraction
        response.success = 0.01 <= wanted <= 1 and "slider" not in self.refusing
        self.slider = wanted if response.success else self.slider
        return response

    def _tell_state(self, _, response):
        self.calls.append("program_state")
        response.state.state = "STOPPED" if self._headless else self.program.upper()
        response.success = "program_state" not in self.refusing
        return response

    def _serve(self, name):
        async def serve(_, response):
            self.calls.append(name)
            if name in self.blocking:
                self._unblocked = Future(executor=self._node.executor)
                await self._unblocked
            result, possible = {
                "pause": ("paused", self.program != "stopped" and not self._headless),
                "play": ("playing", not self._headless),  # it starts a stopped program too
                "stop": ("stopped", True),
            }[name]
            response.success = possible and name not in self.refusing
            self.program = result if response.success else self.program
            return response

        return serve


class Plc:
    """A PLC that permits motion only while the heartbeat keeps changing."""

    def __init__(self, node):
        self._run, self._scale, self._level, self._changed = False, 0.0, None, -math.inf
        node.create_subscription(Bool, "safety/run", lambda m: setattr(self, "_run", m.data), 10)
        node.create_subscription(
            Float32, "safety/speed_scale", lambda m: setattr(self, "_scale", m.data), 10
        )
        node.create_subscription(Bool, "safety/heartbeat", self._beat, 10)

    @property
    def speed(self):
        alive = time.monotonic() - self._changed <= PLC_TIMEOUT
        return self._scale if self._run and alive else 0.0

    def _beat(self, message):
        if message.data != self._level:
            self._level, self._changed = message.data, time.monotonic()


#: A robot file's adapters for all four.
ALL_ADAPTERS = dict.fromkeys(["twist_mux", "nav2", "ros2_control", "universal_robots", "plc"], True)


class Robots:
    """One of each."""

    def __init__(self, node):
        self.base, self.plc = MobileBase(node), Plc(node)
        self.arm, self.ur = TrajectoryController(node), UniversalRobot(node)

    @property
    def speeds(self):
        return [each.speed for each in (self.base, self.plc, self.arm, self.ur)]

    def running(self):
        return min(self.speeds) == 1

    def stopped(self):
        return max(self.speeds) == 0

    def stopped_by_watchdogs(self):
        """The two that can tell when the supervisor dies. An arm relies on the PLC for that."""
        return self.base.speed == self.plc.speed == 0
