"""The sockets of the processes that the benchmark started."""

from contextlib import suppress
from ipaddress import ip_address

import psutil

from benchmarks.usage import family


def sockets(pid):
    """Each TCP and UDP socket of a process and its descendants, after the id of the process that holds it."""
    for process in family(pid):
        with suppress(psutil.NoSuchProcess):
            for socket in process.net_connections("inet"):
                yield process.pid, socket


def listening_ports(pid):
    return {socket.laddr.port for _, socket in sockets(pid) if socket.status == psutil.CONN_LISTEN}


def require_loopback(name, pid):
    """Fails if the process or a descendant listens on any other address, or is connected to one."""
    for _, socket in sockets(pid):
        for end in filter(None, (socket.laddr, socket.raddr)):
            address = ip_address(end.ip)
            address = getattr(address, "ipv4_mapped", None) or address
            assert address.is_loopback, f"{name} has a socket on {end.ip}, port {end.port}, which is not loopback"
