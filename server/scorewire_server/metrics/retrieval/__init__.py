"""Retrieval. `hamming` and `dense` find where the relevant items rank, and `figures` turns that into every figure."""
