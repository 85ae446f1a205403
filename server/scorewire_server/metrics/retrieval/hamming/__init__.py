"""The ranker for binary codes, which sorts bit planes by Hamming distance."""
