"""The limits of a multi-object job. Each lies above real use."""

PROTOCOL_NAMES = ("mot15", "mot17", "mot20", "kitti-car", "kitti-pedestrian", "motmetrics")

MAX_BOXES_PER_FRAME = 5_000  # on either side; MOT20's busiest frames have about 250
MAX_BOXES_PER_SEQUENCE = 100_000_000  # on either side; MOT20-05 has 750,000
MAX_KEPT_PAIRS = 200_000_000  # of overlapping boxes, for one tracker in one sequence; a crowd has 3 to 5 a box
MAX_MOT_SEQUENCES = 100_000  # counted once for each tracker
MAX_LISTED_SWITCHES = 10_000  # of one sequence, unless its timeline is asked for; the count is always whole
