"""Behind a real nginx, with the settings of docs/server.md and with nginx's own."""

import json
import re
import shutil
import socket
import ssl
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import scorewire
from scorewire import synthetic
from scorewire_server.serving import certificates
from support.processes import ADMIN_TOKEN, Server, free_port, wait_until
from support.samples import WORKED, WORKED_MAP

pytestmark = pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")

SETTINGS = re.search(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/server.md").read_text(), re.DOTALL)[1]
BOX, HALF = [10, 10, 20, 20], [10, 10, 20, 10]
LARGE = synthetic.retrieval(2, 300_000, 64, multi_hot=False) | {"top_k": 10, "curves": False}


@pytest.fixture(scope="module")
def backend():
    with Server("--behind-proxy", "--http", "127.0.0.1:0", token=ADMIN_TOKEN) as server:
        yield server


@contextmanager
def through_nginx(backend, folder, changes=(), **settings):
    port, certificate = free_port(), certificates.create(folder, [])
    server = SETTINGS.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/scorewire", str(folder / "tls"))
    server = server.replace("127.0.0.1:50051", backend.address).replace("127.0.0.1:8080", backend.http_address)
    for old, new in changes:
        assert old in server
        server = server.replace(old, new)
    paths = "".join(f"{name}_temp_path {folder};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}} http {{ access_log off; {paths} {server} }}"
    (folder / "nginx.conf").write_text(main)

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "errors.log"]) as nginx:
        try:
            wait_until(listens, seconds=10)
            with scorewire.connect(f"127.0.0.1:{port}", token=ADMIN_TOKEN, ca=certificate, **settings) as client:
                client.address = f"127.0.0.1:{port}"
                yield client
        finally:
            nginx.kill()


def test_the_manuals_settings_carry_large_jobs_refusals_and_a_restart(backend, tmp_path, embedded):
    with through_nginx(backend, tmp_path) as client, client.tracking_stream() as stream:
        assert client.retrieval(**LARGE) == embedded.retrieval(**LARGE)
        with pytest.raises(scorewire.InputError, match="top_k"):
            client.retrieval(**LARGE | {"top_k": 0})
        stream.update("a", BOX, BOX)
        stream.current()
        backend.kill()
        job = client.submit_retrieval(**WORKED)
        backend.start()
        stream.update("a", HALF, BOX)
        assert stream.finish().mean_overlap == 0.75 and job.result().map == approx(WORKED_MAP)


def test_a_stream_outlasts_the_read_timeout(backend, tmp_path):
    brief = [("grpc_read_timeout 1d", "grpc_read_timeout 300ms")]
    with through_nginx(backend, tmp_path, brief) as client, client.tracking_stream() as stream:
        stream.update("a", BOX, BOX)
        stream.current()
        time.sleep(0.6)
        stream.update("a", HALF, BOX)
        assert stream.finish().mean_overlap == 0.75
    assert "timed out" in (tmp_path / "errors.log").read_text()


def test_the_body_limit_is_named(backend, tmp_path):
    with through_nginx(backend, tmp_path, [("client_max_body_size 0;", "")], retry_seconds=0.5) as client:
        with pytest.raises(scorewire.LimitError, match="client_max_body_size"):
            client.retrieval(**LARGE)
        with pytest.raises(scorewire.ScorewireError, match="body"), client.tracking_stream() as stream:
            stream.update("a", *np.random.default_rng(0).random((2, 100_000, 4)) + 1)
            stream.finish()


def test_the_manuals_settings_carry_json_too(backend, tmp_path):
    with through_nginx(backend, tmp_path) as client:
        request = urllib.request.Request(
            f"https://{client.address}/scorewire.v1.EvaluationService/GetInfo",
            b"{}",
            {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"},
        )
        trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=tmp_path / "tls/cert.pem"))
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), trusting).open(request) as answer:
            assert json.load(answer)["caller"] == "admin"
