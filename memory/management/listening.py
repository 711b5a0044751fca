import socket
from ipaddress import ip_address

from memory.errors import Invalid


def listen(host: str, port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise Invalid("--port must be between 0 and 65535.")
    try:
        family, _, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server((str(address[0]), port), family=family)
    except (OSError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (")[0]
        raise Invalid(f"Cannot listen on {host}:{port}: {reason}. Choose another --host or --port.") from None


def name_of(host: str, address: str) -> str:
    """How a URL calls it."""
    return "127.0.0.1" if ip_address(address).is_unspecified else f"[{host}]" if ":" in host else host
