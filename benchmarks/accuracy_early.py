"""How much of a clip `pooled` must see."""

from benchmarks.clip_sets import early_table
from har_nodes.recognition.model import Recipe


def measure() -> str:
    return early_table(Recipe.of("pooled"))
