import os
import signal
import socket
import subprocess
import sys

import pytest

import carom
from carom import endpoint, programs
from carom.v1 import sessions_pb2


@pytest.fixture
def dead_address():
    """A socket that is bound but does not listen refuses everyone."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A server with TLS and a secret: its address, its certificate, and a token for each role."""
    folder = tmp_path_factory.mktemp("guarded")
    secret, cert, key = (str(folder / name) for name in ("secret", "cert.pem", "key.pem"))
    (folder / "secret").write_text(os.urandom(32).hex())
    openssl = "openssl req -x509 -noenc -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=carom"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*openssl.split(), *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    tokens = {
        role: subprocess.check_output(
            [programs.find("carom"), "token", role, "*", "--secret-file", secret], text=True
        )
        for role in ("admin", "viewer")
    }
    process = programs.Server(["--secret-file", secret, "--tls-cert", cert, "--tls-key", key])
    yield process.address, cert, tokens
    process.stop()


def test_the_variables_say_where_and_how(guarded, monkeypatch):
    address, cert, tokens = guarded
    for name, value in (("SERVER", address), ("TLS_CA", cert), ("TOKEN", tokens["admin"])):
        monkeypatch.setenv(f"CAROM_{name}", value)
    with carom.connect() as server, server.create() as s:
        assert s.step(3).tick == 3
        assert tokens["admin"].strip() not in repr(server) + repr(server._endpoint)


def test_tokens_are_checked_at_once_and_roles_at_each_call(guarded):
    address, cert, tokens = guarded
    for token in (None, "wrong"):
        with pytest.raises(carom.Unauthenticated):
            carom.connect(address, ca_file=cert, token=token)
    with carom.connect(address, ca_file=cert, token=tokens["viewer"]) as server:
        assert server.sessions() == []
        with pytest.raises(carom.PermissionDenied):
            server.create()


def test_a_failure_to_connect_is_explained(guarded, server, dead_address):
    with pytest.raises(carom.Unavailable, match=f"no server at {dead_address}"):
        carom.connect(dead_address)
    with pytest.raises(carom.Unavailable, match="ca_file must name its authority"):
        carom.connect(guarded[0], tls=True)
    with pytest.raises(carom.Unavailable, match="needs tls=True"):
        carom.connect(guarded[0])
    with pytest.raises(carom.Unavailable, match="that speaks TLS"):
        carom.connect(server.address, tls=True)


def test_loopback_takes_no_proxy(server, dead_address, monkeypatch):
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("grpc_proxy", f"http://{dead_address}")
    with carom.connect(server.address) as direct:
        assert direct.sessions() == []


def resolve(address=None, token=None, tls=None, ca_file=None, insecure=None):
    """Opens no socket."""
    return endpoint.resolve(address, token, tls, ca_file, insecure)


def test_a_token_goes_in_clear_only_to_loopback(monkeypatch):
    for address in (None, "localhost:1", "127.3.2.1:1", "[::1]:1"):
        assert resolve(address, "t").token == "t"
    for address in ("game.invalid:1", "localhost.invalid:1", "192.0.2.1:1"):
        with pytest.raises(carom.InvalidArgument, match="in clear"):
            resolve(address, "t")
    assert not resolve("game.invalid:1", "t", insecure=True).tls
    monkeypatch.setenv("CAROM_TLS", "1")
    assert resolve("game.invalid:1", "t").tls


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(
            ("address", bad)
            for bad in ("localhost", "localhost:0", "localhost:70000", "http://localhost:1", 7450)
        ),
        *(("token", bad) for bad in ("two words", "naïve", b"bytes")),
        *(("ca_file", bad) for bad in ("missing.pem", __file__)),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(carom.InvalidArgument, match=f"^{name}: "):
        resolve(**{name: value})


def test_a_closed_connection_says_so(server):
    with carom.connect(server.address) as connection:
        s = connection.create()
    with pytest.raises(carom.FailedPrecondition, match="is closed"):
        s.step()
    assert [info.name for info in server.sessions()] == [s.name]


@pytest.mark.parametrize("source", ["the system's file", "SSL_CERT_FILE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"])
def test_tls_trusts_the_systems_authorities(guarded, source):
    address, cert, tokens = guarded
    # gRPC reads its own variable once in a process.
    script = f"""
import carom
if {source.startswith("the")}: carom.endpoint._SYSTEM_AUTHORITIES = ["/missing", {cert!r}]
print(carom.connect({address!r}, tls=True, token={tokens["viewer"]!r}).sessions())"""
    variables = {name: value for name, value in os.environ.items() if "SSL_" not in name}
    variables |= {source: cert} if source.isupper() else {}
    assert subprocess.check_output([sys.executable, "-c", script], env=variables, text=True) == "[]\n"


def test_a_name_that_cannot_be_looked_up_has_changed_nothing():
    # A label of over 63 letters is refused before any name server is asked.
    address = "a" * 70 + ".invalid:7450"
    with pytest.raises(carom.Unavailable, match=f"^no server at {address}"):
        carom.connect(address)
    with (
        carom.Connection(endpoint.Endpoint(address), timeout=0.5) as connection,
        pytest.raises(carom.Unavailable, match=r"nothing was done$"),
    ):
        connection.create()


def test_keepalive_notices_a_dead_link_before_the_deadline(server, monkeypatch):
    for name, value in endpoint._CHANNEL_OPTIONS.items():
        if name.endswith(("keepalive_time_ms", "timeout_ms")):
            monkeypatch.setitem(endpoint._CHANNEL_OPTIONS, name, value // 10)
    with carom.connect(server.address, timeout=40) as connection:
        os.kill(server.process.pid, signal.SIGSTOP)
        # Its threads may still answer until the signal has reached them all.
        os.waitid(os.P_PID, server.process.pid, os.WSTOPPED | os.WNOWAIT)
        try:
            with pytest.raises(carom.Unavailable, match=r"^lost the server"):
                connection.call("Sessions/ListSessions", sessions_pb2.ListSessionsRequest(), retry=False)
        finally:
            os.kill(server.process.pid, signal.SIGCONT)


def test_a_page_gets_no_token_of_the_connection_and_a_trajectory_gets_each(guarded, tmp_path):
    address, cert, tokens = guarded
    with carom.connect(address, ca_file=cert, token=tokens["admin"]) as server, server.create() as s:
        assert s.show().url.startswith("https://127.0.0.1:") and "token" not in s.show().url
        assert s.show(token=tokens["viewer"]).url.endswith("#token=" + tokens["viewer"].strip())
        with s.trajectory(tmp_path / "run.xyz") as trajectory:
            trajectory.write()
            server.set_token(tokens["viewer"])
            with pytest.raises(carom.Error, match="admin"):
                trajectory.write()
        server.set_token(tokens["admin"])
