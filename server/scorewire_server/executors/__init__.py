"""Where the blocks of a retrieval job run. An executor yields their sums in order, and stops when it is closed."""
