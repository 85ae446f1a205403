import os
from pathlib import Path

import pytest

import scorewire
from support.processes import ADMIN_TOKEN, Server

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
