"""The supervisor's parameters. What is known of the robot is in the robot file."""

from dataclasses import dataclass

from har_nodes.core.settings import Settings, setting


@dataclass(frozen=True)
class SafetySettings(Settings):
    robot_file: str = setting(
        "", "The robot's volume, speed, stopping time and adapters. Without it, anyone means stop."
    )
    sources: tuple[str, ...] = setting(
        ("activities", "skeletons/raw"),
        "Topics that must all stay fresh. Each ends in activities, skeletons/raw or silhouettes; "
        "what comes before that names the camera.",
    )
    adapters: bool = setting(True, "Drive the robot file's adapters. Replays set this to false.")
    replay: bool = setting(False, "Stamps come from a recording, and need not match the clock.")
    lock_step: bool = setting(
        False, "Decide by the stamps, once a frame. Only for a replay in the same process."
    )
    empty_at: float = setting(
        -1.0, "In a replay, the seconds at which the cell is confirmed empty; -1 is never."
    )
    camera_motion: str = setting(
        "fixed", "Whether the cameras ride on the robot.", choices=("fixed", "moving")
    )
    labels: tuple[str, ...] = setting(
        ("starter",), "The labels that rules may name. A launch sets this from its model."
    )
    ros4hri: bool = setting(False, "Publish people as ROS4HRI bodies, with frames on /tf.")
    start_latched: bool = setting(False, "Need a reset after every start, latched or not.")
    state_dir: str = setting(
        "", "Where the latch and the empty cell are kept; empty is under ~/.local/state/rgbd_har."
    )
    timeout: float = setting(0.25, "Seconds of silence from a source that stop it.", (0.05, 10))
    adaptive_timeout: bool = setting(
        True, "Shorten it, by half at most, for a depth camera whose frames come fast and evenly."
    )
    max_age: float = setting(0.5, "Seconds by which a stamp may trail the clock.", (0.05, 10))
    max_lead: float = setting(0.05, "Seconds by which a stamp may be ahead of it.", (0, 1))
    human_speed: float = setting(1.6, "How fast a person may approach, in m/s.", (0.5, 10))
    reach: float = setting(0.85, "Metres that an arm may extend past what is measured.", (0, 3))
    hand_reach: float = setting(0.2, "The same, while both hands are measured.", (0, 3))
    sensor_error: float = setting(0.1, "Of a measured point, in metres.", (0, 2))
    caution_margin: float = setting(0.5, "Metres added for a person labelled caution.", (0, 10))
    latch_after: float = setting(1.0, "Seconds of danger that latch the stop.", (0, 60))
    resume_delay: float = setting(1.0, "Seconds for which a higher speed must be safe.", (0, 60))
    ramp_time: float = setting(1.0, "Seconds from rest to full speed.", (0.01, 60))
