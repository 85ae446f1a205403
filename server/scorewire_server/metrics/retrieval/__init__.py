"""Retrieval by Hamming distance, on a packed popcount kernel with no comparison sort."""
