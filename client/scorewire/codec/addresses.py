"""Whether a gRPC address stays on this machine, which decides on both sides whether TLS is needed."""

import ipaddress
import re


def is_local(address: str) -> bool:
    """True for Unix sockets, and where every host is `localhost` or a loopback number. No name is looked up."""
    if re.match(r"unix(-abstract)?:", address):
        return True
    hosts = re.sub(r"^(ipv[46]:|dns:///)", "", address).split(",")
    return all(_is_loopback(re.sub(r":\d+$", "", host).strip("[]")) for host in hosts)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
