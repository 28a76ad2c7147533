"""The wheel and the tarball, which hold the programs with their libraries."""

import json
import re
import sys
import zipfile
from pathlib import Path

import pytest
from deploy_support import BUILD, ROOT, attempt, caromd, fetch, run

LOOPBACK = ["--listen=127.0.0.1:0", "--http=127.0.0.1:0"]


def bundle(kind, folder):
    return Path(run(sys.executable, ROOT / "scripts/bundle.py", kind, BUILD, folder, umask=0o077).strip())


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return bundle("wheel", tmp_path_factory.mktemp("wheel"))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed") / "my venv"
    # The system's packages supply pip and the dependencies, so that no registry is needed.
    run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-cache-dir", wheel)
    return folder


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    tarball = bundle("tarball", folder)
    assert {line[7] for line in run("tar", "-tvf", tarball).splitlines()} == {"r"}
    run("tar", "-xf", tarball, cwd=folder)
    return (folder / tarball.name.removesuffix(".tar.gz")).rename(folder / "moved here")


@pytest.mark.parametrize("activated", [False, True])
def test_the_wheel_is_all_that_a_script_needs(venv, tmp_path, activated):
    script = ROOT / "tests/deploy/with_wheel.py"
    path = str(venv / "bin" if activated else tmp_path)
    run(venv / "bin/python", script, ROOT / "README.md", cwd=tmp_path, env={"PATH": path})


@pytest.mark.parametrize("variable", ["CAROM_BIN", "PATH"])
def test_a_users_own_server_wins_over_the_wheels(venv, tmp_path, variable):
    (tmp_path / "caromd").write_text("#!/bin/sh\necho this is mine\n")
    (tmp_path / "caromd").chmod(0o755)
    result = attempt(venv / "bin/python", "-c", "import carom; carom.local()", env={variable: str(tmp_path)})
    assert "caromd did not start: this is mine" in result.stderr


def test_the_wheels_tag_covers_what_its_files_need(wheel, venv):
    promised = re.fullmatch(r"carom-.*-py3-none-manylinux_2_(\d+)_\w+\.whl", wheel.name)
    (top,) = venv.glob("lib/*/site-packages/carom_programs")
    symbols = run("objdump", "-p", *top.glob("bin/*"), *top.glob("lib/carom/*"))
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= int(promised[1])
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".pyc")]


def test_the_tarball_runs_where_it_is_unpacked_whatever_other_libraries_are_offered(unpacked, tmp_path):
    (tmp_path / "libz.so.1").write_text("not a library")
    place = {"cwd": tmp_path, "env": {"HOME": str(tmp_path), "LD_LIBRARY_PATH": str(tmp_path)}}
    carom = unpacked / "bin/carom"
    with caromd(tmp_path / "log", unpacked / "bin/caromd", *LOOPBACK, **place) as server:
        place["env"]["CAROM_SERVER"] = server.listening["grpc"]
        run(carom, "create", "knot", unpacked / "share/carom/examples/knot.yaml", "--paused", **place)
        run(carom, "step", "knot", "30", **place)
        assert int(json.loads(run(carom, "state", "knot", "--json", **place))["tick"]) == 30
        assert fetch(f"http://{server.listening['http']}/")[0] == 200
        assert server.stop() == 0


def test_every_library_comes_with_its_licence_and_its_sources_name(unpacked):
    sources = (unpacked / "licences/README.txt").read_text()
    for library in (unpacked / "lib/carom").iterdir():
        package = run("dpkg-query", "--search", f"*-linux-gnu/{library.name}").split(":")[0]
        assert "copyright" in (unpacked / f"licences/{package}.txt").read_text().lower(), library
        assert f"\n{package}: " in sources
    assert (unpacked / "licences/common-licenses/LGPL-3").exists()
    assert (unpacked / "share/carom/web/licences.txt").exists()
