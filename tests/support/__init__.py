"""Slow, obvious implementations and real processes, for the tests."""
