"""Single-target tracking on the client: its options, requests, files, results, tables and command."""
