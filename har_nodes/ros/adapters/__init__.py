"""Adapters tell a robot stack the supervisor's decision. The robot file switches them on."""

from collections.abc import Mapping
from typing import Any

from rclpy.exceptions import NameValidationException
from rclpy.node import Node

from har_nodes.core.errors import InputError
from har_nodes.core.settings import Settings
from har_nodes.ros.adapters.base import Adapter
from har_nodes.ros.adapters.modbus import Modbus
from har_nodes.ros.adapters.nav2 import Nav2
from har_nodes.ros.adapters.plc import Plc
from har_nodes.ros.adapters.ros2_control import Ros2Control
from har_nodes.ros.adapters.twist_mux import TwistMux
from har_nodes.ros.adapters.universal_robots import UniversalRobots

ADAPTERS: dict[str, type[Adapter]] = {
    "twist_mux": TwistMux,
    "nav2": Nav2,
    "ros2_control": Ros2Control,
    "universal_robots": UniversalRobots,
    "plc": Plc,
    "modbus": Modbus,
}


def read_adapters(wanted: Mapping[str, Any], where: str) -> dict[str, Settings]:
    """The settings of those that an `adapters` section switches on. Errors begin with `where`."""
    chosen = {}
    for name, values in wanted.items():
        if values is not False:
            given = {} if values in (None, True) else values
            chosen[name] = ADAPTERS[name].SETTINGS.parse(given, f"{where}: {name}")
    if "nav2" in chosen and "twist_mux" not in chosen:
        raise InputError(f"{where}: nav2 needs twist_mux too: a speed limit cannot stop a robot")
    return chosen


def make_adapters(node: Node, wanted: Mapping[str, Any], where: str) -> dict[str, Adapter]:
    """The adapters of a robot file's `adapters` section. Errors begin with `where`."""
    adapters = {}
    for name, settings in read_adapters(wanted, where).items():
        try:
            adapters[name] = ADAPTERS[name](node, settings)
        except (InputError, NameValidationException) as error:
            raise InputError(f"{where}: {name}: {' '.join(str(error).split())}") from None
    mux = adapters.get("twist_mux")
    if isinstance(mux, TwistMux):
        mux.speed_limiter = adapters.get("nav2")
    return adapters
