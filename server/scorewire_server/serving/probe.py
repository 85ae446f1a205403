"""A container's health check: exits 0 if the health port named in SCOREWIRE_HEALTH answers SERVING, and 1 if not."""

import os
import sys

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

_TIMEOUT_SECONDS = 5

if __name__ == "__main__":
    address = os.environ["SCOREWIRE_HEALTH"]
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        try:
            answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), _TIMEOUT_SECONDS)
        except grpc.RpcError as failure:
            sys.exit(f"{address} does not answer: {failure.code().name}")
    sys.exit(None if answer.status == answer.SERVING else f"{address} is not serving")
