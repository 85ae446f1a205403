"""The fixed limits. Each lies above real use, and is checked before anything is allocated for the job."""

from scorewire_server.errors import LimitExceeded

MAX_BITS = 16_000  # papers stop at 4,096; the kernel holds twice a distance in 15 bits
MAX_CLASSES = 32_768  # Open Images has about 20,000; class ids have no such limit
MAX_SHARED_LABELS = 512  # beyond this NDCG's gain of 2^g nears the range of a float
MAX_ROWS = 2_000_000_000  # ranks are 32-bit; memory runs out first on most machines
MAX_CUTOFFS = 256
MAX_RANKS = 20_000_000
MAX_SEQUENCES = 100_000  # TrackingNet's training set has 30,000
MAX_RUNS = 1_000_000  # over all trackers and sequences of a stream
MAX_ATTRIBUTES = 256
MAX_THRESHOLDS = 10_001
MAX_FRAMES = 4_000_000_000  # counts are 32-bit
MAX_RESAMPLES = 100_000
MAX_COMPARED = 100
MAX_NAME_LENGTH = 200
MAX_NOTES = 1_000
MAX_PLOT_PIXELS = 40_000_000  # an A4 page at 600 dpi
MAX_PLOT_LINES = 100
MAX_PLOT_IMAGES = 200
MAX_MESSAGE_BYTES = 16 << 20  # one gRPC message to the server
MAX_REQUEST_BYTES = 256 << 20  # one that travels in chunks: 100 trackers on LaSOT, to plot, are 60 MB
MAX_ANSWER_BYTES = 1 << 30


def check(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise LimitExceeded(f"{what}: {count:,} is above the limit of {limit:,}")


def by_name() -> dict[str, int]:
    return {name.lower(): value for name, value in globals().items() if name.startswith("MAX_")}
