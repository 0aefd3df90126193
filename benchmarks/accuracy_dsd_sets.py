"""The DSD paper's method on every skeleton data set, after a part and after all of a clip."""

from benchmarks.clip_sets import early_table
from har_nodes.recognition.model import Recipe


def measure() -> str:
    return early_table(Recipe.of("dsd"))
