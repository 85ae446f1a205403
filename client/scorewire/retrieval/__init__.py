"""Retrieval on the client: its options, requests, files, results, tables and command."""
