"""Message classes and gRPC stubs, generated from protos/ by `make stubs`."""
