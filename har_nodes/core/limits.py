"""Sizes past which input is refused at once. `docs/files.md` lists them."""

MAX_PEOPLE = 64  # in one frame
MAX_CAMERAS = 8  # in one cell
MAX_IMAGE_PIXELS = 4096 * 3072
MAX_MODEL_BYTES = 512 * 2**20  # unpacked
MAX_TABLE_BYTES = 16 * 2**30  # an unpacked skeleton file, which is read as a stream
MAX_LINE_BYTES = 2**16  # one row of a table
MAX_CONFIG_BYTES = 2**20
MAX_LABEL_ROWS = 1_000_000
MAX_RANGE = 50.0  # metres from the camera; farther joints are in another unit
MAX_FILE_RATE = 240.0  # frames a second in a skeleton file; faster times are in another unit
