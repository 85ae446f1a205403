"""How messages reach the service: over gRPC, or by a direct call in this process."""
