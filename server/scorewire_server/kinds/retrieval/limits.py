"""The limits of a retrieval job. Each lies above real use."""

PROTOCOL_NAMES = (
    *("torchreid", "fast-reid", "market-matlab", "metric-learning"),
    *("revisitop-easy", "revisitop-medium", "revisitop-hard", "image-text", "trec", "beir"),
)

MAX_BITS = 16_000  # papers stop at 4,096; the kernel holds twice a distance in 15 bits
MAX_DIMS = 1_000_000  # Fisher vectors reach 262,144
MAX_CLASSES = 32_768  # Open Images has about 20,000; class ids have no such limit
MAX_SHARED_LABELS = 512  # beyond this NDCG's gain of 2^g nears the range of a float
MAX_GRADE = 1_000  # for the same reason
MAX_ROWS = 2_000_000_000  # ranks are 32-bit; memory runs out first on most machines
MAX_CUTOFFS = 256
MAX_RANKS = 20_000_000
MAX_SHOW_TOP = 1_000
MAX_SHOWN_ITEMS = 10_000_000  # queries x show_top
