"""Where the blocks of a job run. An executor yields their outputs in order, and stops when it is closed."""
