"""The service on the network: the gRPC adapter, access, TLS and telemetry."""
