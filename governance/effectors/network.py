"""Which hosts a connection may reach."""

import ipaddress
import os
import socket

NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateHost(Exception):
    def __init__(self, host: str) -> None:
        super().__init__(
            f"{host} is a private address. To allow it, add it to HANDRAIL_PRIVATE_HOSTS on the server."
        )


def private_hosts() -> set[str]:
    listed = os.environ.get("HANDRAIL_PRIVATE_HOSTS", "")
    return {host.strip().strip("[]").lower() for host in listed.split(",") if host.strip()}


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        embedded = ipaddress.IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or embedded or address
    return address.is_global and not address.is_multicast


def resolve(host: str, port: int) -> list[str]:
    """The addresses to connect to. Callers use these and never the name, which could resolve anew."""
    allowed = private_hosts()
    found = list(
        dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    )
    if host.lower() in allowed:
        return found
    permitted = [address for address in found if address in allowed or is_public(address)]
    if not permitted:
        raise PrivateHost(host)
    return permitted


def connect(host: str, port: int, timeout: float | None) -> socket.socket:
    *others, last = resolve(host, port)
    for address in others:
        try:
            return socket.create_connection((address, port), timeout)
        except OSError:
            continue
    return socket.create_connection((last, port), timeout)
