"""Checks the layout of the C++ source, as docs/internals/architecture.md states it.

Usage: layout.py [ROOT]
"""

import graphlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Each row is a pattern for files, one for what they must not include, and the reason.
FORBIDDEN = [
    (r"server/core/", r"server/(?!core/)|clients/", "the core stands alone"),
    (
        r"server/core/",
        r"(fstream|filesystem|unistd\.h|sys/socket\.h)$|boost/(asio|beast)|grpc|prometheus|spdlog",
        "the core has no files, sockets, metrics or log",
    ),
    (
        r"server/(core/(base|geometry|physics|prediction)|replication)/",
        r"google/protobuf/|.*\.pb\.h",
        "the physics knows nothing of protobuf",
    ),
    (r"clients/", r"server/(?!core/)", "clients may use only the core"),
    (r"server/", r"clients/", "the server uses no client"),
    (r"proto/", r"server/|clients/", "proto is below both sides"),
]
CLOCK_OR_THREAD = re.compile(r"\w+_clock::now|std::(j?thread|async)\b")
INCLUDE = re.compile(r'^#include [<"](.*)[>"]', re.M)
NAMESPACE = re.compile(r"^namespace (carom\S*) \{", re.M)
# A definition begins in the first column.
METHOD = re.compile(r"^(?:[^\s/#(][^(\n]*[ &*])?([A-Z][\w:]*)::~?\w+\(", re.M)


def find_faults(sources: dict[str, str]) -> Iterator[str]:
    uses: dict[str, set[str]] = defaultdict(set)
    homes: dict[str, set[str]] = defaultdict(set)
    for path, text in sorted(sources.items()):
        folder = str(Path(path).parent)
        for included in INCLUDE.findall(text):
            if included in sources and (other := str(Path(included).parent)) != folder:
                uses[folder].add(other)
            for where, what, reason in FORBIDDEN:
                if re.match(where, path) and re.match(what, included):
                    yield f"{path} includes {included}, but {reason}"
        if path.startswith("server/core/") and (used := CLOCK_OR_THREAD.search(text)):
            yield f"{path} uses {used[0]}, but the core has no clock or thread of its own"
        if path.endswith(".cpp") and (namespace := NAMESPACE.search(text)):
            for name in METHOD.findall(text):
                homes[f"{namespace[1]}::{name}"].add(path)

    for name, paths in homes.items():
        if len(paths) > 1:
            yield f"{name} spans several source files: {', '.join(sorted(paths))}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "These folders include each other in a circle: " + " -> ".join(reversed(error.args[1]))


def main(root: Path) -> int:
    sources = {
        str(path.relative_to(root)): path.read_text()
        for folder in ("clients", "proto", "server")
        for path in (root / folder).rglob("*")
        if path.suffix in (".h", ".cpp") and "node_modules" not in path.parts
    }
    faults = list(find_faults(sources))
    print(*faults or [f"The layout of {len(sources)} files is in order"], sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent.parent))
