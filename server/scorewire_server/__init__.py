"""The scorewire service: metrics, plots, store and gRPC serving."""
