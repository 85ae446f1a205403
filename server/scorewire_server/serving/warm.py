"""The start-up work that would otherwise fall on a server's first callers."""

from scorewire.v1 import arrays_pb2, evaluation_pb2, plots_pb2, retrieval_pb2
from scorewire_server.service.call import Call, Caller, MemoryBudget
from scorewire_server.service.service import STREAMING, UNARY, Service, handler


def warm(service: Service) -> None:
    """Import every handler, load or compile the kernels, load the fonts, and reach the store and the cluster."""
    for method in UNARY | STREAMING:
        handler(method)
    call = Call(Caller("", is_admin=False), MemoryBudget(None), check=lambda: None, report=lambda *_: None)
    arrays = retrieval_pb2.RetrievalArrays(
        query_codes=arrays_pb2.Codes(rows=2, bits=1, values=[0, 1]),
        query_labels=arrays_pb2.Labels(rows=2, values=[0, 0]),
    )
    request = evaluation_pb2.EvaluateRetrievalRequest(options={"leave_one_out": True}, arrays=arrays)
    result = service.unary("EvaluateRetrieval", request, call).result
    service.unary("Plot", plots_pb2.PlotRequest(retrieval=[result], kinds=["PLOT_KIND_PR_BY_RANK"], dpi=30), call)
    if service.resources.config.data_dir:
        service.resources.store.datasets.sweep()
    if service.resources.cluster:
        service.resources.cluster.connect()
