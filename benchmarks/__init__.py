"""Every figure in docs/performance.md. Run `make bench`, or `python -m benchmarks PART...`."""
