"""People in depth images: `SilhouetteTracker()(RgbdFrame) -> SilhouetteFrame`."""

from har_nodes.vision.silhouettes.stage import SilhouetteTracker, TrackerSettings

__all__ = ["SilhouetteTracker", "TrackerSettings"]
