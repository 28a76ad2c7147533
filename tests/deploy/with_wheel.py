"""What a user of the installed wheel does. It needs only the wheel's dependencies: with_wheel.py README."""

import contextlib
import io
import os
import re
import subprocess
import sys
import sysconfig
import urllib.request
from pathlib import Path

import carom_programs

import carom

TOP = Path(carom_programs.__file__).parent
assert "CAROM_BIN" not in os.environ

example = re.search(r"```python\n(.*?)```", Path(sys.argv[1]).read_text(encoding="utf-8"), re.DOTALL)[1]
with contextlib.redirect_stdout(io.StringIO()) as printed:
    exec(example, {})
assert printed.getvalue().splitlines() == re.findall(r"print\(.*# (.*)", example), printed.getvalue()

with carom.local() as server:
    # A file with a script, meshes and art, which only `carom` can read.
    assert server.create("golf", TOP / "share/carom/examples/golf.yaml").step(30).tick == 30

    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    site = f"http://{server.process.http_address}/"
    page = fetch(site).read().decode()
    assert len(fetch(site + re.search(r'<script[^>]* src="([^"]+)"', page)[1]).read()) > 1000

    mapped = set(re.findall(r"/.*\.so[.\d]*$", Path(f"/proc/{server.process.pid}/maps").read_text(), re.M))
    outside = {Path(path).name.split(".")[0] for path in mapped if not Path(path).is_relative_to(TOP)}
    assert {name for name in outside if not name.startswith("ld-")} <= {
        *("libc", "libm", "libresolv", "libstdc++", "libgcc_s")
    }, outside

    command = [Path(sysconfig.get_path("scripts"), "carom"), "list", "--server", server.address]
    listed = subprocess.check_output(command, text=True, env={"CAROM_TOKEN": server.process.token})
    assert "golf" in listed, listed
