"""The examples, which check their own results, the guide to batches and the benchmark all run."""

import importlib.util
import json
import os
import re
import subprocess
import sys

import pytest


def has(module):
    return os.environ.get("CAROM_REQUIRE_TOOLS") == "1" or importlib.util.find_spec(module)


def python(folder, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "command",
    [
        *("galton", "gas", "paraboloid", "minigolf", "kharaz"),
        *(f"{name} --small" for name in ("hard_spheres", "clausing", "haff", "beverloo", "janssen")),
    ],
)
def test_example(root, tmp_path, command):
    name, *flags = command.split()
    plot = ["--plot", "plot.png"] if has("matplotlib") else []
    assert python(tmp_path, root / f"examples/{name}.py", *flags, *plot)
    assert [file.read_bytes()[1:4] for file in tmp_path.iterdir()] == [b"PNG"] * bool(plot)


def test_a_trained_policy_beats_chance_and_scores_in_a_live_match(root, tmp_path):
    assert re.search(r"^live: the policy scored [1-9]", python(tmp_path, root / "examples/train.py"), re.M)


def test_guide(root):
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/scripting/python-batch.md").read_text(), re.S)
    output = python(
        root, "-c", "\n".join(each for each in blocks if "gymnasium" not in each or has("gymnasium"))
    )
    assert re.match(r"[1-9]\d* goals\n", output)
    assert not has("gymnasium") or "('red paddle x', 'red paddle z')" in output


def test_benchmark(root):
    small = ["--particles", "1000", "--sessions", "4", "--seconds", "0.1"]
    lines = [json.loads(line) for line in python(root, "tests/bench/python_bench.py", *small).splitlines()]
    names = ["spawn", "read", "controller", *3 * ["script"], "batch", "live_lateness", "live_lateness"]
    assert [line["bench"] for line in lines] == [f"python_{name}" for name in names]
    assert lines[6]["session_steps_per_second"] > 0
