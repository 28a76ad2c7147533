"""Real programs for the tests of deploy/. All of them listen on loopback."""

import contextlib
import json
import os
import shutil
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CAROM_BUILD") or ROOT / "build").resolve()
BIN = BUILD / "bin"
ALERTS = ROOT / "deploy/monitoring/alerts.yaml"
SECRET = "0123456789abcdef0123456789abcdef"
PATIENCE_SECONDS = 180
# No test may reach the developer's own server, database, cluster or proxy.
ENVIRONMENT = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8"}


def tool(name):
    """The path of a program that Debian lacks, or packs with a service that would start."""
    path = shutil.which(name)
    if not path:
        give_up = pytest.fail if os.environ.get("CAROM_REQUIRE_TOOLS") == "1" else pytest.skip
        give_up(f"{name} is not on PATH")
    return path


def attempt(*command, env=None, **options):
    options = {"capture_output": True, "text": True, "timeout": 5 * PATIENCE_SECONDS} | options
    return subprocess.run(command, env=ENVIRONMENT | (env or {}), check=False, **options)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    return result.stdout


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        return holder.getsockname()[1]


def fetch(url, token=None, authority=None):
    """The status and the body, or 0 and the cause if there is no answer."""
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"} if token else {})
    tls = urllib.request.HTTPSHandler(context=authority and ssl.create_default_context(cafile=authority))
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({}), tls).open(
            request, timeout=30
        ) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()
    except OSError as error:
        return 0, str(error)


def make_certificate(folder, *addresses):
    """A certificate that is its own authority, and its key."""
    certificate, key = folder / "tls.crt", folder / "tls.key"
    names = "subjectAltName=" + ",".join(f"IP:{address}" for address in addresses)
    flags = ["-x509", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-subj", "/CN=test"]
    run("openssl", "req", *flags, "-addext", names, "-keyout", key, "-out", certificate)
    return certificate, key


def admin_token(secret=SECRET):
    return run(BIN / "carom", "token", "admin", "*", env={"CAROM_SECRET": secret}).strip()


class Daemon(contextlib.AbstractContextManager):
    """A program that runs until the end of its `with`."""

    def __init__(self, log, *command, env=None, **options):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(
                command, env=ENVIRONMENT | (env or {}), stdout=file, stderr=file, **options
            )

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()[-4000:]
            time.sleep(0.1)
        return result

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)


@contextlib.contextmanager
def caromd(log, *command, **options):
    """Yields a Daemon whose `listening` has the fields of that line of the log."""

    def listening():
        lines = log.read_text().split("\n")[:-1]
        return next((json.loads(line) for line in lines if '"message":"listening"' in line), None)

    with Daemon(log, *command, **options) as server:
        server.listening = server.wait_for(listening)
        yield server
