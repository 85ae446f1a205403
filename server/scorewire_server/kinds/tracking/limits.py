"""The limits of a tracking job. Each lies above real use."""

PROTOCOL_NAMES = (
    *("plain", "otb", "lasot", "got10k", "trackingnet"),
    *("got10k-ope", "pysot", "pytracking", "pytracking-uav"),
)

MAX_SEQUENCES = 100_000  # TrackingNet's training set has 30,000
MAX_RUNS = 1_000_000  # over all trackers and sequences of a stream
MAX_ATTRIBUTES = 256
MAX_THRESHOLDS = 10_001
MAX_FRAMES = 4_000_000_000  # counts are 32-bit
