"""The limits of a retrieval job. Each lies above real use."""

MAX_BITS = 16_000  # papers stop at 4,096; the kernel holds twice a distance in 15 bits
MAX_CLASSES = 32_768  # Open Images has about 20,000; class ids have no such limit
MAX_SHARED_LABELS = 512  # beyond this NDCG's gain of 2^g nears the range of a float
MAX_ROWS = 2_000_000_000  # ranks are 32-bit; memory runs out first on most machines
MAX_CUTOFFS = 256
MAX_RANKS = 20_000_000
