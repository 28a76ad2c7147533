"""The package as a user gets it: installed in a fresh virtual environment, outside the checkout."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest

OFFLINE = ["--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"]


def run(*command, cwd, **variables):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_"))
    }
    return subprocess.run(command, cwd=cwd, env=environment | variables, capture_output=True, text=True)


def succeed(*command, cwd):
    result = run(*command, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def repository(root, tmp_path):
    """A repository with the working tree's files, which may not be committed yet."""
    copy = tmp_path / "repository"
    runpy.run_path(str(root / "scripts/bundle.py"))["copy_python_source"](copy)
    for command in (
        "init",
        "add .",
        "-c user.name=Test -c user.email=test@invalid commit --no-gpg-sign -m Test",
    ):
        succeed("git", *command.split(), cwd=copy)
    return copy


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_runs_the_readmes_example(root, repository, tmp_path, source):
    # The system's packages supply pip and the dependencies, so that no registry is needed.
    succeed(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv", cwd=tmp_path)
    python = tmp_path / "venv/bin/python"
    package = f"git+file://{repository}#subdirectory=clients/python"
    if source == "wheel":
        succeed(
            python, "-m", "pip", "wheel", *OFFLINE, "--no-deps", repository / "clients/python", cwd=tmp_path
        )
        (package,) = tmp_path.glob("carom-*.whl")
    succeed(python, "-m", "pip", "install", *OFFLINE, package, cwd=tmp_path)
    shutil.rmtree(repository)

    (installed,) = tmp_path.glob("venv/lib/*/site-packages/carom")
    assert (installed / "py.typed").exists() and (installed / "v1/scene_pb2.pyi").exists()
    example = re.search(r"```python\n(.*?)```", (root / "README.md").read_text(), re.DOTALL)[1]
    assert len(example.splitlines()) <= 10
    *printed, location = succeed(python, "-c", f"{example}print(carom.__file__)", cwd=tmp_path).splitlines()
    assert location == str(installed / "__init__.py")
    assert printed == re.findall(r"print\(.*# (.*)", example)
    # A drop of one metre takes sqrt(2 / 9.81) seconds.
    assert printed[0] == "0.4515"


def test_a_build_without_protoc_says_what_to_install(repository, tmp_path):
    command = [sys.executable, "-m", "pip", "wheel", *OFFLINE, "--no-deps", repository / "clients/python"]
    result = run(*command, cwd=tmp_path, PATH=str(tmp_path))
    assert result.returncode != 0
    assert re.search("needs protoc.*apt-get install protobuf-compiler", result.stdout + result.stderr)
