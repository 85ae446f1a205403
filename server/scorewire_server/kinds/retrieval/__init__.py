"""Retrieval: from its messages to its metrics and back."""
