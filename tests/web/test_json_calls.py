"""Unary calls as JSON over HTTP."""

import base64
import json
import re
import shutil
import socket
import ssl
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from google.protobuf import json_format

from scorewire.codec.services import METHODS
from scorewire_server.service.service import UNARY
from support.processes import environment, refusal, run, wait_until
from support.samples import WORKED, WORKED_MAP, long_job
from support.site import Site

EVALUATE = "EvaluationService/EvaluateRetrieval"
PAGE = (Path(__file__).parents[2] / "docs/http.md").read_text()
JOB = {
    "arrays": {
        name: {
            "rows": len(rows),
            "bits" if "codes" in name else "classes": rows.shape[1],
            "values": rows.ravel().tolist(),
        }
        for name, rows in WORKED.items()
    }
}


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


@pytest.mark.lowest
def test_json_gives_what_the_library_gives(open_site, embedded):
    answer = open_site.call(EVALUATE, JOB)
    response = json_format.Parse(answer.text, METHODS["EvaluateRetrieval"].response())
    assert response.result == embedded.retrieval(**WORKED).message
    assert answer.json()["result"]["map"] == pytest.approx(WORKED_MAP)
    drawn = open_site.call("EvaluationService/Plot", {"retrieval": [answer.json()["result"]], "dpi": 40}).json()
    assert base64.b64decode(drawn["images"][0]["data"]).startswith(b"\x89PNG")


def test_every_unary_call_answers_and_asks_for_a_token(site):
    for name in UNARY:
        method = METHODS[name].path.removeprefix("/scorewire.v1.")
        assert site.call(method, {}, token=None).json()["code"] == "unauthenticated"
        answer = site.call(method, {})
        assert answer.status in (200, 400, 404) and "no such unary call" not in answer.text, name


@pytest.mark.lowest
@pytest.mark.parametrize(
    ("method", "body", "status", "code", "words"),
    [
        (EVALUATE, b"{", 400, "invalid_argument", "not a EvaluateRetrievalRequest in JSON"),
        (EVALUATE, b"[1]", 400, "invalid_argument", "not a JSON object"),
        (EVALUATE, b"\xff\xfe\xfd", 400, "invalid_argument", "in JSON"),
        (EVALUATE, b"[" * 100_000, 400, "invalid_argument", "in JSON"),
        (EVALUATE, b'{"options": {"topk": 5}}', 400, "invalid_argument", "topk"),
        (EVALUATE, b'{"options": {"name": "\\ud800"}}', 400, "invalid_argument", "in JSON"),
        (EVALUATE, b'{"options": {}, "options": {}}', 400, "invalid_argument", "twice"),
        (EVALUATE, b'{"options": {"ranks": [' + b"1," * 1_000_000 + b"1]}}", 429, "resource_exhausted", "base64"),
        ("StoreService/GetDataset", b'{"name": "none"}', 404, "not_found", "no data set"),
        ("TokenService/ListTokens", b"", 403, "permission_denied", "administrator"),
        ("EvaluationService/StreamTracking", b"{}", 404, "not_found", "need gRPC"),
        (
            "EvaluationService/EvaluateTracking",
            b'{"options": {"dataset": "sealed", "perFrame": true}}',
            403,
            "permission_denied",
            "sealed",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_errors_have_their_status(site, method, body, status, code, words):
    answer = site.call(method, body, token=site.member)
    assert (answer.status, answer.json()["code"]) == (status, code) and words in answer.json()["message"]


def test_only_a_post_of_json_is_a_call(open_site):
    assert open_site.call(EVALUATE, JOB, Content_Type="text/plain").status == 415  # which any page may send
    assert open_site.call(EVALUATE, JOB, Content_Encoding="gzip").status == 415
    assert open_site.fetch(f"/scorewire.v1.{EVALUATE}").status == 405


def test_a_deadline_stops_the_work(open_site):
    job = long_job(100_000)
    arrays = {
        name: {"rows": len(job[name]), "data": base64.b64encode(job[name].astype(dtype).tobytes()).decode(), **form}
        for side in ("query", "gallery")
        for name, dtype, form in (
            (f"{side}_codes", "u1", {"bits": 64, "encoding": "CODE_ENCODING_PACKED_MSB_FIRST"}),
            (f"{side}_labels", "<i4", {"encoding": "LABEL_ENCODING_CLASS_INT32"}),
        )
    }
    answer = open_site.call(EVALUATE, {"arrays": arrays}, Connect_Timeout_Ms="500")
    assert (answer.status, answer.json()["code"]) == (504, "deadline_exceeded")
    wait_until(open_site.is_idle, 5)


def test_large_bodies_stay_within_the_memory_budget(open_site):
    open_site.call(EVALUATE, JOB)
    process = psutil.Process(open_site.process.pid)
    idle, peak = process.memory_info().rss, 0
    bodies = [json.dumps({"options": {"name": "a" * 7_000_000}}).encode()] * 24
    bodies += [b'{"unknown": [' + b"{}," * 150_000 + b"{}]}"] * 8
    with ThreadPoolExecutor(len(bodies)) as pool:
        calls = [pool.submit(open_site.call, EVALUATE, body) for body in bodies]
        while wait(calls, timeout=0.01).not_done:
            peak = max(peak, process.memory_info().rss)
    assert {call.result().status for call in calls} <= {400, 429} and 0 < peak - idle < 1.5 * (256 << 20)


@pytest.mark.lowest
def test_idle_connections_lock_nobody_out(open_site):
    host, port = open_site.http_address.split(":")
    with ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection((host, int(port)), timeout=10)) for _ in range(400)]
        assert open_site.call(EVALUATE, JOB).status == 200
        with pytest.raises((ConnectionError, StopIteration)):
            next(iter(idle[0].recv(1)))


def test_tls_holds_for_the_http_port_too(tmp_path):
    assert "needs TLS" in refusal("serve", "--listen", "127.0.0.1:0", "--http", "0.0.0.0:0", SCOREWIRE_ADMIN_TOKEN="x")
    token = run("init", "--data-dir", tmp_path, "--host", "localhost").stdout.strip()
    with Site("--data-dir", tmp_path) as site:
        trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=tmp_path / "tls/cert.pem"))
        opener = urllib.request.OpenerDirector()
        opener.add_handler(trusting)
        with opener.open(f"https://{site.http_address}/sign-in", f"token={token}".encode()) as answer:
            assert answer.status == 303 and "Secure" in answer.headers["Set-Cookie"]
        assert site.stop() == 0


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manuals_curl(open_site, tmp_path):
    script = "\n".join(blocks("sh")).replace("127.0.0.1:8080", open_site.http_address)
    printed = subprocess.check_output(["bash", "-ec", script], cwd=tmp_path, text=True, env=environment(no_proxy="*"))
    assert '"map": 0.8333' in printed


@pytest.mark.skipif(not shutil.which("octave"), reason="needs Octave")
def test_the_manuals_matlab_function_in_octave(site, tmp_path):
    function, use = blocks("matlab")
    (tmp_path / "scorewire_map.m").write_text(function)
    worked = "; ".join(f"{name} = {rows.tolist()}".replace("], [", "; ") for name, rows in WORKED.items())
    script = f"""{use.replace("127.0.0.1:8080", site.http_address)}
        {worked};
        printf('%.12f', scorewire_map('{site.url}', query_codes, gallery_codes, query_labels, gallery_labels, -1));"""
    (tmp_path / "use.m").write_text(script)
    settings = environment(SCOREWIRE_TOKEN=site.member, no_proxy="*")
    done = subprocess.run(["octave", "-qfW", "use.m"], cwd=tmp_path, capture_output=True, text=True, env=settings)
    assert "0.8333" in done.stdout and f"{WORKED_MAP:.12f}" in done.stdout, done.stderr
