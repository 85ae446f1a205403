"""The service on the network: admission, shares and limits, access, TLS, telemetry, and the gRPC adapter."""
