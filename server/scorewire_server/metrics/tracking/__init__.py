"""Tracking scores from streamed frames. Plain NumPy: importing numba would take longer than scoring a benchmark."""
