"""Multi-object tracking as a kind of evaluation."""
