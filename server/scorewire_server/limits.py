"""The fixed limits. Each lies above real use, and is checked before anything is allocated for the job."""

from types import ModuleType

from scorewire_server.errors import LimitExceeded

MAX_RESAMPLES = 100_000
MAX_COMPARED = 100
MAX_NAME_LENGTH = 200
MAX_NOTES = 1_000
MAX_TAGS = 64
MAX_RECORDED_BYTES = 900 << 20  # SQLite holds a billion bytes in a row
MAX_PLOT_PIXELS = 40_000_000  # an A4 page at 600 dpi
MAX_PLOT_LINES = 100
MAX_PLOT_IMAGES = 200
MAX_MESSAGE_BYTES = 16 << 20  # one gRPC message to the server
MAX_ENTRIES = 2_000_000  # in the lists of one message, not counting packed numbers
MAX_LISTED_NUMBERS = 20_000_000  # whole numbers in one list; arrays are sent as bytes
MAX_REQUEST_BYTES = 256 << 20  # one that travels in chunks: 100 trackers on LaSOT, to plot, are 60 MB
MAX_ANSWER_BYTES = 1 << 30


def check(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise LimitExceeded(f"{what}: {count:,} is above the limit of {limit:,}")


def by_name(*kinds: ModuleType) -> dict[str, int]:
    """These limits, and those in the kinds' own modules."""
    scopes = globals(), *map(vars, kinds)
    return {name.lower(): value for scope in scopes for name, value in scope.items() if name.startswith("MAX_")}
