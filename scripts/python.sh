# shellcheck shell=bash disable=SC2154
# Builds and checks the Python client, for ./run. It needs common.sh and packages.sh.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Debian's packages are for Debian's Python, which need not be the first on PATH.
python=${CAROM_PYTHON:-/usr/bin/python3}

# build_wheel FOLDER
build_wheel() {
  install_missing "${python_packages[@]}" "${wheel_packages[@]}"
  # Setuptools would pack what an earlier build has left there.
  rm -rf "$repository/clients/python/build"
  "$python" -m pip wheel --quiet --no-index --no-deps --no-build-isolation --wheel-dir "$1" \
    "$repository/clients/python"
  ls "$1"/carom-*.whl
}

# test_python BIN [PYTEST_OPTION...]
test_python() {
  install_missing "${python_packages[@]}" "${wheel_packages[@]}" "${python_test_packages[@]}"
  say "Testing the Python client"
  CAROM_BIN=$1 "$python" -m pytest -q -ra -n "$(nproc)" "$repository/tests/python" "${@:2}"
}

lint_python() (
  install_missing "${python_packages[@]}" "${python_lint_packages[@]}"
  cd "$repository" || exit
  say "Checking the Python code"
  if command -v ruff >/dev/null; then
    ruff check --quiet
    ruff format --quiet --diff
  elif [[ ${CAROM_REQUIRE_TOOLS-} == 1 ]]; then
    fail "ruff is not on PATH"
  else
    say "Skipping ruff, which is not on PATH or in Debian"
  fi
  "$python" clients/python/generate.py
  "$python" -m mypy clients/python/src examples/*.py examples/art scripts/*.py
  # One at a time, since they have one name.
  for file in examples/*/make_art.py; do
    MYPYPATH=examples "$python" -m mypy "$file"
  done
)

# bench_python BIN
bench_python() {
  install_missing "${python_packages[@]}"
  "$python" "$repository/clients/python/generate.py"
  CAROM_BIN=$1 PYTHONPATH=$repository/clients/python/src "$python" "$repository/tests/bench/python_bench.py"
}

# use_conda_tools FOLDER: installs what Debian lacks from conda-forge, and puts it on PATH and PYTHONPATH.
use_conda_tools() {
  command -v micromamba >/dev/null || fail "ruff, grpcurl and Gymnasium need micromamba, which is not on PATH"
  [[ -x $1/conda/bin/ruff ]] ||
    micromamba create --yes --quiet --prefix "$1/conda" --override-channels --channel conda-forge \
      'ruff=0.16' grpcurl 'gymnasium>=1.1' python=3.11 >&2
  # Only links to these, so that Python and NumPy stay Debian's.
  mkdir -p "$1/bin" "$1/python"
  ln -sf "$1"/conda/bin/{ruff,grpcurl} "$1/bin"
  ln -sf "$1"/conda/lib/python3.11/site-packages/{gymnasium,cloudpickle,farama_notifications,typing_extensions}* \
    "$1/python"
  export PATH=$1/bin:$PATH PYTHONPATH=$1/python${PYTHONPATH:+:$PYTHONPATH}
}
