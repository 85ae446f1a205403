"""The calls that add, describe and remove stored data sets."""

from scorewire.v1 import store_pb2 as pb
from scorewire_server.errors import InvalidInput
from scorewire_server.service import checks, kinds, sealing
from scorewire_server.service.call import Call
from scorewire_server.service.resources import Resources
from scorewire_server.store.records import Dataset


class AddStream:
    def __init__(self, resources: Resources, call: Call) -> None:
        self.finished = False
        self._datasets, self._call = resources.store.datasets, call
        call.caller.require_admin("add a data set")
        self._builder: kinds.Builder | None = None

    def feed(self, request: pb.AddDatasetRequest) -> pb.AddDatasetResponse | None:
        part = checks.part_of(request, "header", self._builder is not None)
        if self._builder is None:
            self._open(request.header)
            return None
        data, commit = self._kind.dataset.PARTS
        if part == data:
            self._builder.add(getattr(request, part))
            return None
        if part != commit:
            raise InvalidInput(f"the header starts a {self._kind.name} data set, which takes {data} and {commit}")
        description, arrays = self._builder.finish(getattr(request, part))
        self._call.check()
        description["kind"] = self._kind.name
        dataset = self._datasets.add(self._call.dataset, description, arrays, self._sealing, self._write)
        self.finished = True
        return pb.AddDatasetResponse(dataset=_message(dataset, self._call))

    def _open(self, header: pb.DatasetHeader) -> None:
        self._call.dataset = checks.stored_name("a data set's name", header.name)
        self._kind = kinds.find(header.kind or kinds.unnamed(header))
        self._sealing = sealing.terms(header.sealing) if header.HasField("sealing") else None
        self._write = self._call.write(header.request_id)
        self._datasets.check_free(header.name, self._write)
        self._builder = self._kind.dataset.Builder(header, self._call)


def find(resources: Resources, name: str, kind: kinds.Kind, call: Call) -> Dataset:
    dataset = resources.store.datasets.get(checks.name("a data set's name", name))
    call.dataset = dataset.name
    if dataset.description["kind"] != kind.name:
        raise InvalidInput(f"the data set {name!r} is for {dataset.description['kind']}, not {kind.name}")
    return dataset


def get(resources: Resources, request: pb.GetDatasetRequest, call: Call) -> pb.GetDatasetResponse:
    return pb.GetDatasetResponse(dataset=_message(resources.store.datasets.get(request.name), call))


def list_all(resources: Resources, request: pb.ListDatasetsRequest, call: Call) -> pb.ListDatasetsResponse:
    return pb.ListDatasetsResponse(datasets=[_message(each, call) for each in resources.store.datasets.all()])


def remove(resources: Resources, request: pb.RemoveDatasetRequest, call: Call) -> pb.RemoveDatasetResponse:
    call.caller.require_admin("remove a data set")
    resources.store.datasets.remove(request.name, call.write(request.request_id))
    call.dataset = request.name
    return pb.RemoveDatasetResponse()


def _message(dataset: Dataset, call: Call) -> pb.Dataset:
    kind = kinds.find(dataset.description["kind"])
    whole = pb.Dataset(
        name=dataset.name, kind=kind.name, digest=dataset.digest, author=dataset.author, time=dataset.time
    )
    kind.dataset.describe(dataset.description, whole)
    if dataset.sealing:
        whole.sealing.submissions_per_day, whole.sealing.closes = dataset.sealing
    if not dataset.sealing or call.caller.is_admin:
        return whole
    shown = pb.Dataset()
    sealing.copy_dataset(kind, whole, shown)
    return shown
