"""A server's address and credentials, by the rules of docs/operations/security.md."""

from __future__ import annotations

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from carom.errors import InvalidArgument

DEFAULT_ADDRESS = "127.0.0.1:7450"

_CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": 64 << 20,
    # A dead connection is noticed after the keepalive time plus its timeout.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 20_000,
    # Current releases time a ping by this instead.
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.http2.max_pings_without_data": 0,
    # A failed channel refuses calls during its backoff, so keep that short and private to this channel.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.use_local_subchannel_pool": 1,
}
# Where Debian and its kin, Fedora and its kin, SUSE, and Alpine and macOS keep them.
_SYSTEM_AUTHORITIES = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/ssl/cert.pem",
]


@dataclass(frozen=True)
class Endpoint:
    address: str
    token: str = field(default="", repr=False)
    tls: bool = False
    # The trusted certificates in PEM, or None for the system's.
    root_certificates: bytes | None = field(default=None, repr=False)

    def open(self, *, single_threaded: bool = False) -> grpc.Channel:
        """A new channel. A `single_threaded` one reads a server's streams on the caller's own thread."""
        options = list(_CHANNEL_OPTIONS.items())
        if single_threaded:
            # That saves a third of a short call. A release without this experimental option ignores it.
            options.append(("SingleThreadedUnaryStream", 1))
        if _is_loopback(self.address):
            options.append(("grpc.enable_http_proxy", 0))
        target = f"dns:///{self.address}"
        if self.tls:
            roots = self.root_certificates or _system_root_certificates()
            return grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), options)
        return grpc.insecure_channel(target, options)

    def explain(self, details: str) -> str:
        """Turns gRPC's description of a failed connection into advice."""
        causes = {
            "certificate verify failed|CERTIFICATE_VERIFY_FAILED": (
                " with a trusted certificate: it has expired, or ca_file must name its authority"
            ),
            "is not in peer certificate|Hostname Verification": " with a certificate for that host name",
            "[Hh]andshake": " that speaks TLS: the handshake failed",
        }
        if not self.tls:
            hung_up = " that speaks plain gRPC: it hung up, as one that needs tls=True does"
            causes = {"Socket closed|reset by peer|Broken pipe": hung_up}
        cause = next((text for words, text in causes.items() if re.search(words, details)), f" ({details})")
        return f"no server at {self.address}{cause}"


def resolve(
    address: str | None,
    token: str | None,
    tls: bool | None,
    ca_file: str | os.PathLike[str] | None,
    insecure: bool | None,
) -> Endpoint:
    """Fills each argument that is None from the environment, and validates the result."""
    if address is None:
        address = os.environ.get("CAROM_SERVER") or DEFAULT_ADDRESS
    loopback = _is_loopback(address)

    if tls is False and ca_file:
        raise InvalidArgument("ca_file: needs TLS, but tls is False")
    if ca_file is None and tls is not False:
        ca_file = os.environ.get("CAROM_TLS_CA")
    tls = bool(ca_file) or (_env_flag("CAROM_TLS") if tls is None else tls)

    token = checked_token(os.environ.get("CAROM_TOKEN", "") if token is None else token)
    if token and not (tls or loopback or (_env_flag("CAROM_INSECURE") if insecure is None else insecure)):
        advice = "use tls=True, or insecure=True on a network that you trust"
        raise InvalidArgument(f"token: would go to {address} in clear: {advice}")
    return Endpoint(address, token, tls, _read_root_certificates(ca_file) if ca_file else None)


def checked_token(token: str) -> str:
    """The token, without the space and the byte order mark that a file puts around it."""
    if not isinstance(token, str) or not re.fullmatch(
        r"[!-~]{0,4096}", token := token.strip("\ufeff \t\r\n")
    ):
        raise InvalidArgument("token: must be one word of at most 4096 ASCII characters")
    return token


def _is_loopback(address: str) -> bool:
    parts = re.fullmatch(r"(?:\[([^\]/?# ]+)\]|([^:/?# ]+)):([0-9]{1,5})", str(address))
    if not parts or not 0 < int(parts[3]) < 65536:
        raise InvalidArgument(f"address: is {address!r}, but must be HOST:PORT with a port from 1 to 65535")
    host = parts[1] or parts[2]
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    # A connection to the unspecified address, which a server may have printed, stays on this machine too.
    return number.is_loopback or number.is_unspecified


def _env_flag(variable: str) -> bool:
    value = (os.environ.get(variable) or "0").lower()
    if value not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise InvalidArgument(f"{variable}: must be 1 or 0")
    return value in ("1", "true", "yes", "on")


def _system_root_certificates() -> bytes | None:
    """None leaves the choice to grpcio, whose wheels bring a list of their own and ignore the system's."""
    if os.environ.get("GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"):
        return None
    files = filter(os.path.isfile, [os.environ.get("SSL_CERT_FILE", ""), *_SYSTEM_AUTHORITIES])
    return next((Path(file).read_bytes() for file in files), None)


def _read_root_certificates(path: str | os.PathLike[str]) -> bytes:
    try:
        text = Path(path).read_bytes()
    except OSError as error:
        raise InvalidArgument(f"ca_file: {path}: {error.strerror}") from None
    if b"-----BEGIN CERTIFICATE-----" not in text:
        raise InvalidArgument(f"ca_file: {path} holds no certificate in PEM")
    return text.removeprefix(b"\xef\xbb\xbf")
