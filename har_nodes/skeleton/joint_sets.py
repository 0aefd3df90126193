"""The six sets of joints that the DSD paper compares."""

from har_nodes.core.joints import Joint

_THREE = (Joint.HEAD, Joint.HAND_LEFT, Joint.HAND_RIGHT)
_FIVE = (*_THREE, Joint.FOOT_LEFT, Joint.FOOT_RIGHT)

JOINT_SETS: dict[str, tuple[Joint, ...]] = {
    "3": _THREE,
    "5": _FIVE,
    "7": (*_FIVE, Joint.SHOULDER_LEFT, Joint.SHOULDER_RIGHT),
    "upper": tuple(Joint)[: Joint.HIP_LEFT],
    "lower": (Joint.HIP_CENTER, Joint.SPINE, *tuple(Joint)[Joint.HIP_LEFT :]),
    "all": tuple(Joint),
}
