"""The settings of `pooled`, for any input."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from har_nodes.core.settings import setting
from har_nodes.recognition.decisions import DecisionSettings

UNKNOWN_SHARE = "The least share of `unknown` in training; what the takes lack is made up."
LEAD_IN = "A whole clip's label begins at this share of its best probability."


@dataclass(frozen=True)
class PooledSettings(DecisionSettings):
    #: Whole clips show neither when activities begin nor what else people do, so no threshold can
    #: be fitted on them. A model of them gets these, and waits for more evidence.
    FOR_WHOLE_CLIPS: ClassVar[Mapping[str, float]] = {"enter": 0.75, "averaging": 0.3}

    mirror: bool = setting(True, "Learn each activity for the other hand too.")
    effort: float = setting(1.0, "Scales the time spent on training for streams.", (0.01, 100))
    balance: float = setting(0.2, "0 learns labels as often as they come, 1 equally.", (0, 1))
    unknown_share: float = setting(0.3, UNKNOWN_SHARE, (0, 0.9))
    lead_in: float = setting(0.9, LEAD_IN, (0, 1))
    recurrent: bool = setting(True, "Train a recurrent network beside the window network.")
    tune: bool = setting(True, "Fit the thresholds that are left at their defaults.")
    clip_head: bool = setting(True, "Judge cut clips by a classifier of their own.")
