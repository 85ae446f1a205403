"""The HTTP port: read-only pages, and every unary call as JSON. Both reach the service as a gRPC call does."""
