"""The start-up work that would otherwise fall on a server's first callers."""

from scorewire_server.service import kinds
from scorewire_server.service.service import STREAMING, UNARY, Service, handler


def warm(service: Service) -> None:
    """Import every handler, load or compile the kernels, and reach the store and the cluster."""
    for method in (UNARY | STREAMING).keys() - {"Plot"}:  # which another process draws
        handler(method)
    for kind in kinds.ALL.values():
        kind.evaluation.warm()
    if service.resources.config.data_dir:
        service.resources.store.datasets.sweep()
    if service.resources.cluster:
        service.resources.cluster.connect()
