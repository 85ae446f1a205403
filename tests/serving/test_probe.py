"""The container's health check, as a process, against servers on loopback."""

import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc_health.v1 import health, health_pb2_grpc

from support.processes import ADMIN_TOKEN, Server, environment, run

MODULE = "scorewire_server.serving.probe"


def probe(*arguments, **settings):
    command = [sys.executable, "-m", MODULE, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment(**settings), timeout=30)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stderr


def port_of(server):
    return server.address.rpartition(":")[2]


def assert_healthy(server):
    before = server.log()
    assert probe(port_of(server)) == (0, "")
    assert server.log() == before  # a check comes twice a minute


def certificate_for(name, key, issuer, issuer_key):
    now = datetime.now(UTC)
    issued_by, subject = (x509.Name.from_rfc4514_string(f"CN={each}") for each in (issuer, name))
    return (
        x509.CertificateBuilder(issued_by, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
        .sign(issuer_key, hashes.SHA256())
    )


def test_with_the_certificate_from_init(tmp_path):
    run("init", "--data-dir", tmp_path, "--host", "scores.example")
    with Server("--data-dir", tmp_path) as server:
        assert server.events()[-1]["tls"]
        assert_healthy(server)


@pytest.mark.parametrize(
    ("name", "issuer"),
    [("scores.example", "scores.example"), ("scores.example", "a CA"), ("*.lab.example", "a CA")],
)
def test_with_a_certificate_that_does_not_name_loopback(tmp_path, name, issuer):
    key, ca_key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    certificate = certificate_for(name, key, issuer, key if issuer == name else ca_key)
    pem, cert_path, key_path = serialization.Encoding.PEM, tmp_path / "cert.pem", tmp_path / "key.pem"
    cert_path.write_bytes(certificate.public_bytes(pem))
    key_path.write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    with Server("--tls-cert", cert_path, "--tls-key", key_path, token=ADMIN_TOKEN) as server:
        assert_healthy(server)


def test_behind_a_proxy_then_frozen_then_stopped():
    with Server("--behind-proxy", token=ADMIN_TOKEN) as server:
        assert_healthy(server)
        server.process.send_signal(signal.SIGSTOP)
        code, message = probe(port_of(server), "--timeout", 0.5)
        assert code == 1 and "timed out" in message
        server.process.send_signal(signal.SIGCONT)
        assert probe(port_of(server)) == (0, "")
        assert server.stop() == 0
        code, message = probe(port_of(server))
        assert code == 1 and "refused" in message


def test_the_port_is_the_argument_or_else_the_variable(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert probe(SCOREWIRE_PROBE_PORT=port_of(server))[0] == 0
        assert probe(closed.getsockname()[1], SCOREWIRE_PROBE_PORT=port_of(server))[0] == 1


@pytest.mark.parametrize(("status", "code"), [("SERVING", 0), ("NOT_SERVING", 1), ("UNKNOWN", 1), (None, 1)])
def test_only_serving_is_healthy(status, code):
    with ThreadPoolExecutor(1) as pool:
        other = grpc.server(pool)
        if status:  # otherwise the call is UNIMPLEMENTED
            servicer = health.HealthServicer()
            servicer.set("", status)
            health_pb2_grpc.add_HealthServicer_to_server(servicer, other)
        port = other.add_insecure_port("127.0.0.1:0")
        other.start()
        try:
            found, message = probe(port)
        finally:
            other.stop(None).wait()
    assert (found, "not with SERVING" in message) == (code, bool(code))


def test_a_server_that_is_not_grpc():
    def answer():
        for _ in ("with TLS", "without"):
            with listener.accept()[0] as connection:
                connection.recv(4096)
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        assert probe(listener.getsockname()[1])[0] == 1


@pytest.mark.parametrize("arguments", [["http"], [0], [65536]])
def test_bad_arguments(arguments):
    assert probe(*arguments)[0] == 2


def test_it_imports_nothing_heavy():
    code = f"import sys, {MODULE}; assert not {{'grpc', 'numpy', 'cryptography'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
