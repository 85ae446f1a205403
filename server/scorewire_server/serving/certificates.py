"""A self-signed certificate for a team that has none."""

import ipaddress
import os
import secrets
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from scorewire_server.errors import AlreadyExists, InvalidInput

_VALID_FOR = timedelta(days=5 * 365)


def paths(data_dir: Path) -> tuple[Path, Path]:
    """Where a data folder keeps its certificate and key."""
    return data_dir / "tls" / "cert.pem", data_dir / "tls" / "key.pem"


def create(data_dir: Path, hosts: Sequence[str]) -> Path:
    """Write a certificate for the hosts and for loopback. It can sign no other, so trusting it trusts one server."""
    certificate_path, key_path = paths(data_dir)
    if certificate_path.exists() or key_path.exists():
        raise AlreadyExists(
            f"{certificate_path.parent} already holds a certificate or key; remove it to make a new one"
        )
    names = [_subject_name(host) for host in dict.fromkeys([*hosts, "localhost", "127.0.0.1", "::1"])]
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    # TLS finds a trusted certificate by its subject, so those of several servers in one file must differ in it.
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"scorewire {secrets.token_hex(8)}")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))  # clients' clocks differ
        .not_valid_after(now + _VALID_FOR)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    key_path.parent.mkdir(exist_ok=True)
    pem = serialization.Encoding.PEM
    with open(key_path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    certificate_path.write_bytes(certificate.public_bytes(pem))
    return certificate_path


def _subject_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        if not host or not host.isascii() or not host.replace("-", "").replace(".", "").replace("_", "").isalnum():
            raise InvalidInput(f"{host!r} is not a host name or an IP address; give it without a port") from None
        return x509.DNSName(host)
