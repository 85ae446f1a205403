"""Tokens and TLS. A server that listens on every interface is still reached through loopback only."""

import socket
import threading

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from pytest import approx

import scorewire
from scorewire import AccessError, AlreadyExistsError, UnavailableError
from scorewire.codec import addresses
from scorewire.codec.services import SERVICES
from scorewire_server.serving import certificates
from support.processes import ADMIN_TOKEN, Server, refusal, run, run_json, wait_until
from support.samples import WORKED, WORKED_MAP

BOX = [1, 1, 4, 4]


def test_every_call_but_health_needs_a_token(team_server):
    channel = team_server.channel()
    for service in SERVICES:
        for method in service.methods:
            for metadata in ([], [("authorization", "Bearer wrong")], [("authorization", ADMIN_TOKEN)]):
                call = channel.stream_stream(f"/{service.full_name}/{method.name}")(iter([b""]), metadata=metadata)
                assert call.code() == grpc.StatusCode.UNAUTHENTICATED, method.name
    with pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"):
        ProtoReflectionDescriptorDatabase(channel).get_services()
    assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1


def test_roles_and_revocation(team_server, tmp_path):
    admin = team_server.connect()
    secret = admin.tokens.add("member-1")
    member = team_server.connect(token=secret)
    admin.retrieval(**WORKED, record="baseline")
    assert member.retrieval(**WORKED, record="mine").map == approx(WORKED_MAP)
    assert member.runs.get("baseline").run.author == "admin"
    for forbidden in (
        lambda: member.datasets.add_tracking("d", truth=BOX, protocol="otb"),
        lambda: member.datasets.remove("d"),
        lambda: member.tokens.add("another"),
        lambda: member.tokens.revoke("member-1"),
        lambda: member.runs.remove("admin/baseline"),
        member.tokens.list,
    ):
        with pytest.raises(AccessError, match="only an administrator"):
            forbidden()
    with pytest.raises(AlreadyExistsError):
        admin.tokens.add("member-1", "admin")
    with member.tracking_stream(record="late") as stream:
        stream.update("a", BOX, BOX)
        run("token", "revoke", "member-1", "--data-dir", tmp_path / "store")  # from another process
        for call in (stream.finish, member.info):
            with pytest.raises(AccessError, match="revoked"):
                call()
    assert [each.name for each in admin.runs.list()] == ["baseline", "mine"]
    kept = team_server.log().encode() + b"".join(path.read_bytes() for path in (tmp_path / "store").glob("*.sqlite*"))
    assert b"member-1" in kept and secret.encode() not in kept and ADMIN_TOKEN.encode() not in kept


def test_unsafe_settings_are_refused(tmp_path):
    assert "needs TLS" in refusal("serve", "--listen", "0.0.0.0:0", SCOREWIRE_ADMIN_TOKEN=ADMIN_TOKEN)
    assert "asks for a token" in refusal("serve", "--listen", "127.0.0.1:0", "--data-dir", tmp_path)
    assert "0.0.0.0:0 is reachable" in refusal("serve", "--listen", "127.0.0.1:0", "--http", "0.0.0.0:0")
    assert "asks for a token" in refusal("serve", "--listen", "0.0.0.0:0", "--behind-proxy")
    assert "asks for a token" in refusal("serve", "--listen", "127.0.0.1:0", "--behind-proxy")
    assert "not a PEM certificate" in refusal("serve", "--tls-cert", __file__, "--tls-key", __file__)


def test_one_command_prepares_a_team_server(tmp_path):
    token = run("init", "--data-dir", tmp_path, "--host", "scores.example", "--host", "127.0.0.2").stdout.strip()
    assert (tmp_path / "tls/key.pem").stat().st_mode & 0o077 == 0
    assert "already holds" in refusal("init", "--data-dir", tmp_path, "--host", "other.example")
    with Server("--data-dir", tmp_path, listen="0.0.0.0:0") as server:
        port = server.address.split(":")[1]
        settings = {"SCOREWIRE_TOKEN": token, "SCOREWIRE_CA": tmp_path / "tls/cert.pem"}
        for host in ("localhost", "127.0.0.2"):
            assert (
                run_json("token", "list", "--server", f"{host}:{port}", **settings)["tokens"][0]["role"] == "ROLE_ADMIN"
            )
        assert "over TLS" in refusal("info", "--server", f"127.0.0.3:{port}", "--retry-seconds", 0, **settings)
        assert "SCOREWIRE_CA" in refusal("info", "--server", f"127.0.0.1:{port}", "--retry-seconds", 0)


@pytest.mark.lowest
def test_a_list_of_servers_and_a_unix_socket_over_tls(tmp_path):
    def start(name, hosts, listen):
        trusted.append(certificates.create(tmp_path / name, hosts).read_text())
        return Server("--data-dir", tmp_path / name, listen=listen, token=ADMIN_TOKEN)

    trusted = []
    with start("a", ["127.0.0.2"], "127.0.0.2:0") as first, start("b", ["127.0.0.3"], "127.0.0.3:0") as second:
        with start("c", [], f"unix:{tmp_path}/socket") as local:
            assert local.connect(ca=tmp_path / "c/tls/cert.pem").info().has_store
        (tmp_path / "all.pem").write_text("".join(trusted))
        settings = {"token": ADMIN_TOKEN, "ca": tmp_path / "all.pem", "retry_seconds": 0}
        with scorewire.connect(f"{first.address},{second.address}", **settings) as client:
            for _ in range(4):
                client.info()
            wait_until(lambda: first.log().count("GetInfo") == second.log().count("GetInfo") == 2)
            first.kill()
            assert [client.retrieval(**WORKED).map for _ in range(4)] == approx([WORKED_MAP] * 4)


def test_behind_a_proxy():
    with Server("--behind-proxy", listen="0.0.0.0:0", token=ADMIN_TOKEN) as server:
        address = server.address.replace("0.0.0.0", "127.0.0.1")
        assert scorewire.connect(address, token=ADMIN_TOKEN).info().caller == "admin"
        with pytest.raises(AccessError):
            scorewire.connect(address).info()


@pytest.mark.parametrize(("plaintext", "opening"), [(False, b"\x16\x03"), (True, b"PR")])
def test_beyond_loopback_a_client_starts_tls_unless_told_not_to(monkeypatch, plaintext, opening):
    monkeypatch.setattr(addresses, "is_local", lambda address: False)
    monkeypatch.setenv("no_grpc_proxy", "127.0.0.1")
    received = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def listen():
            with listener.accept()[0] as connection:
                received.append(connection.recv(2))

        threading.Thread(target=listen, daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with (
            scorewire.connect(address, token="secret", plaintext=plaintext, retry_seconds=0) as client,
            pytest.raises(UnavailableError),
        ):
            client.info()
    assert received == [opening]


def test_what_counts_as_this_machine():
    local = [
        "localhost:1",
        "127.0.0.1:1",
        "127.9.9.9:1",
        "[::1]:1",
        "unix:/a",
        "dns:///localhost:1",
        "ipv4:127.0.0.1:1,127.0.0.2:2",
    ]
    others = [
        "0.0.0.0:1",
        "[::]:1",
        ":1",
        "localhost.example:1",
        "127.0.0.1.example:1",
        "127.0.0.1:1,scores.example:1",
        "unix.example:1",
    ]
    assert [address for address in local + others if addresses.is_local(address)] == local
