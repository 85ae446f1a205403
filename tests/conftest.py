import os
from pathlib import Path

import pytest

import scorewire
from scorewire import synthetic
from support.processes import ADMIN_TOKEN, Server
from support.site import ODD, Site

# A developer's own server, token or store must never be reached by a test.
for name in [name for name in os.environ if name.startswith("SCOREWIRE_") and name != "SCOREWIRE_TEST_DATA"]:
    del os.environ[name]


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SCOREWIRE_TEST_DATA")
    if not folder:
        pytest.skip("SCOREWIRE_TEST_DATA does not name the folder of real test data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def embedded():
    with scorewire.connect() as client:
        yield client


@pytest.fixture(scope="session")
def server():
    with Server() as running:
        yield running


@pytest.fixture(scope="session")
def remote(server):
    with server.connect() as client:
        yield client


@pytest.fixture(params=["embedded", "remote"])
def client(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["embedded", "remote"])
def where(request):
    """The command-line options that choose the service."""
    return ["--server", request.getfixturevalue("server").address] if request.param == "remote" else []


@pytest.fixture
def team_server(tmp_path):
    with Server("--data-dir", tmp_path / "store", token=ADMIN_TOKEN) as running:
        yield running


@pytest.fixture(scope="session")
def open_site():
    with Site("--max-memory", 0.25) as site:
        yield site


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    with Site("--data-dir", tmp_path_factory.mktemp("site"), token=ADMIN_TOKEN) as site, site.connect() as client:
        labels = {name: value for name, value in synthetic.retrieval(40, 400, 16).items() if name.endswith("labels")}
        client.datasets.add_retrieval("codes", **labels)
        client.datasets.add_retrieval("unused", **labels)
        for run, errors in (("rising", (0.25, 0.2, 0.1)), ("falling", (0.05, 0.15, 0.22))):
            for step, flipped in enumerate(errors):
                codes = {
                    name: value
                    for name, value in synthetic.retrieval(40, 400, 16, flipped=flipped).items()
                    if name.endswith("codes")
                }
                client.retrieval(**codes, dataset="codes", record=run, step=step, tags={"seed": 7})
        truth = synthetic.truth(sequences=3, frames=30)
        client.datasets.add_tracking(ODD, truth=truth, protocol="otb")
        client.tracking(
            predicted=synthetic.tracker(truth, 0.1), dataset=ODD, record=ODD, tags={ODD: ODD}, notes=[ODD], name=ODD
        )
        client.datasets.add_tracking("sealed", truth=truth, protocol="otb", sealed=True)
        site.member = client.tokens.add("member")
        for run, noise in (("first try", 0.2), ("second try", 0.13)):
            site.connect(token=site.member).tracking(
                predicted=synthetic.tracker(truth, noise), dataset="sealed", record=run
            )
        yield site
