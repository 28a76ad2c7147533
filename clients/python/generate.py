"""Generates the modules of carom.v1 from proto/. As a script, it puts them among the sources."""

import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
PROTO = HERE.parents[1] / "proto"
# The first whose modules load in every later runtime of protobuf.
OLDEST_PROTOC = (3, 20)
ADVICE = (
    "On Debian or Ubuntu: apt-get install protobuf-compiler protobuf-compiler-grpc. "
    "With Homebrew: brew install protobuf grpc. A wheel of carom needs neither."
)


def find(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise SystemExit(f"Building carom needs {program}, which is not on PATH. {ADVICE}")
    return path


def generate(folder: Path) -> None:
    """Writes FOLDER/carom/v1/*_pb2*."""
    protoc = find("protoc")
    version = subprocess.check_output([protoc, "--version"], text=True).strip()
    if tuple(map(int, re.findall(r"\d+", version))) < OLDEST_PROTOC:
        raise SystemExit(f"Building carom needs protoc 3.20 or later, but {protoc} is {version}. {ADVICE}")
    files = sorted(PROTO.glob("carom/v1/*.proto"))
    if not files:
        raise SystemExit(f"Building carom needs the whole repository: {PROTO} is missing.")
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "pyi", "grpc")]
    plugin = f"--plugin=protoc-gen-grpc={find('grpc_python_plugin')}"
    subprocess.run([protoc, f"--proto_path={PROTO}", plugin, *outputs, *map(str, files)], check=True)


if __name__ == "__main__":
    generate(HERE / "src")
