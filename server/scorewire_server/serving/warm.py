"""The start-up work that would otherwise fall on a server's first callers."""

from scorewire.v1 import plots_pb2
from scorewire_server.service import kinds, plotting
from scorewire_server.service.service import STREAMING, UNARY, Service, handler


def warm(service: Service) -> None:
    """Import every handler, load or compile the kernels, load the fonts, and reach the store and the cluster."""
    for method in UNARY | STREAMING:
        handler(method)
    for kind in kinds.ALL.values():
        kind.evaluation.warm()
    plotting.render(plots_pb2.PlotRequest(runs=[{"steps": [{"score": 1}]}], dpi=30))
    if service.resources.config.data_dir:
        service.resources.store.datasets.sweep()
    if service.resources.cluster:
        service.resources.cluster.connect()
