"""skeletons/raw → skeletons: gaps filled, smoothed, with standard limb lengths."""

from typing import Any

from har_nodes.recognition.stages import preprocessor
from har_nodes.ros.channels import RAW_SKELETONS, SKELETONS
from har_nodes.ros.node import spin
from har_nodes.ros.recipe_node import RecipeNode


class SkeletonPreprocessor(RecipeNode):
    NAME = "skeleton_preprocessor"

    def __init__(self, **options: Any) -> None:
        super().__init__(RAW_SKELETONS, preprocessor, SKELETONS, **options)


def main() -> None:
    spin(SkeletonPreprocessor)
