"""The files of a tracking benchmark: its truth, and trackers' results."""
