"""Keeps a process off Fast DDS's shared memory.

Before sending to a process that has just started, died or frozen, that transport checks its health,
and every publisher waits meanwhile: a third of a second, or a whole one. A stop cannot wait.
"""

import os
from importlib.metadata import version

from rclpy.utilities import get_rmw_implementation_identifier

from har_nodes.core.files import resource

_PROFILES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")


def avoid_shared_memory() -> None:
    """Call this before ROS starts. A user's own profile or choice of transports is left alone."""
    environment = os.environ
    ours = ("", str(resource("config/fastdds.xml")))
    theirs = any(environment.get(name, "") not in ours for name in _PROFILES)
    if theirs or "fastrtps" not in get_rmw_implementation_identifier():
        return
    for name in _PROFILES:
        environment.pop(name, None)
    environment.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    # For this range ROS adds shared memory itself, so a profile has to stand in for it.
    local = environment.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST"
    if (
        local
        and not environment.get("ROS_STATIC_PEERS")
        and not environment.get("ROS_LOCALHOST_ONLY")
    ):
        environment[profile_variable()] = str(resource("config/fastdds_loopback.xml"))
        environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SYSTEM_DEFAULT"


def profile_variable() -> str:
    """The name by which this distribution's Fast DDS is given a profile; it changed in Kilted."""
    return _PROFILES[int(version("rclpy").split(".")[0]) >= 9]
