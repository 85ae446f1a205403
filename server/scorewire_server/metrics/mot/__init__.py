"""Multi-object tracking: HOTA, CLEAR and the identity figures, from the pairs of boxes that overlap."""
