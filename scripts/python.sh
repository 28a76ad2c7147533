# shellcheck shell=bash disable=SC2154
# Builds and checks the Python client, for ./run. It needs common.sh and packages.sh.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Debian's packages are for Debian's Python, which need not be the first on PATH.
python=${CAROM_PYTHON:-/usr/bin/python3}

# build_wheel BUILD, once the programs are built.
build_wheel() {
  install_missing "${python_packages[@]}" "${wheel_packages[@]}"
  rm -rf "$1/wheel"
  "$python" "$repository/scripts/bundle.py" wheel "$1" "$1/wheel"
}

# test_wheel BUILD [SUITE...], once the programs are built. It installs the wheel in bare trees of Debian.
test_wheel() {
  local wheel suite suites=("${@:2}")
  ((EUID == 0)) || fail "making a tree of Debian needs root"
  ((${#suites[@]} > 0)) || suites=(bookworm trixie)
  install_missing mmdebstrap debian-archive-keyring
  wheel=$(build_wheel "$1")
  for suite in "${suites[@]}"; do
    say "Trying the wheel in a bare tree of $suite"
    # shellcheck disable=SC2016 # mmdebstrap gives its hooks the tree as $1.
    mmdebstrap --quiet --variant=minbase --include=python3-pip,python3-grpcio,python3-numpy,python3-protobuf \
      --customize-hook="copy-in ${wheel@Q} ${repository@Q}/README.md ${repository@Q}/tests/deploy/with_wheel.py /tmp" \
      --customize-hook='chroot "$1" sh -c "pip install -q --no-index --break-system-packages /tmp/carom-*.whl"' \
      --customize-hook='chroot "$1" env -i /usr/bin/python3 /tmp/with_wheel.py /tmp/README.md' \
      --format=null "$suite" /dev/null
  done
  say "The wheel works in ${suites[*]}"
}

# test_python BIN [PYTEST_OPTION...]
test_python() {
  install_missing "${python_packages[@]}" "${wheel_packages[@]}" "${python_test_packages[@]}"
  say "Testing the Python client"
  CAROM_BIN=$1 "$python" -m pytest -q -ra -n "$(nproc)" "$repository/tests/python" "${@:2}"
}

# test_python_current BIN FOLDER [PYTEST_OPTION...]: with conda-forge's libraries, which it installs in FOLDER.
test_python_current() {
  command -v micromamba >/dev/null || fail "the current Python libraries need micromamba, which is not on PATH"
  install_missing "${python_packages[@]}" "${python_test_packages[@]}"
  [[ -x $2/bin/ase ]] ||
    micromamba create --yes --quiet --prefix "$2" --override-channels --channel conda-forge \
      'grpcio>=1.83' 'protobuf>=7' 'numpy>=2' 'gymnasium>=1.2' pytest pytest-xdist pandas matplotlib-base \
      ase vtk-base nbclient ipykernel >&2 ||
    fail "micromamba could not install the current Python libraries"
  say "Testing the Python client with current libraries"
  # The tests that need these would skip themselves.
  env -u PYTHONPATH "$2/bin/python" -c 'import ase.io, vtkmodules.vtkIOXML, vtkmodules.util.numpy_support, nbclient'
  # That file tests packaging with Debian's tools.
  env -u PYTHONPATH CAROM_BIN="$1" "$2/bin/python" -m pytest -q -ra -n "$(nproc)" "$repository/tests/python" \
    --ignore "$repository/tests/python/test_package.py" "${@:3}"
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
  "$python" -m mypy clients/python/src clients/python/launcher.py examples/*.py examples/art scripts/*.py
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
