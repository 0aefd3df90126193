"""Every figure in the docs comes from a module here. See `python -m benchmarks --help`."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test"))  # for `support`
