# shellcheck shell=bash disable=SC2034
# The Debian 12 packages that Carom needs, for ./run.

# All that the image's build needs.
headless_packages=(
  g++ cmake ninja-build pkgconf ccache lld
  # The simulation.
  libboost1.81-dev libglm-dev libhwy-dev libtbb-dev libxxhash-dev
  # The server and the protocol.
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc grpc-proto libssl-dev libjwt-dev
  libcli11-dev libfmt-dev libspdlog-dev nlohmann-json3-dev prometheus-cpp-dev libmimalloc-dev
  libsqlite3-dev libpq-dev
  # Scene files, mesh files and recordings.
  libyaml-dev libtinygltf-dev libzstd-dev
)
build_packages=(
  "${headless_packages[@]}"
  # The viewer.
  libglfw3-dev libepoxy-dev libimgui-dev libstb-dev fonts-dejavu-core libgl1 libgl1-mesa-dri
  libgtest-dev libgmock-dev
)
test_packages=(openssl postgresql sqlite3 xvfb xdotool)
clang_packages=(clang-22 libclang-rt-22-dev)
lint_packages=(clang-format-14 clang-tidy-22 shellcheck)

python_packages=(python3 python3-grpcio python3-protobuf python3-numpy protobuf-compiler protobuf-compiler-grpc)
wheel_packages=(python3-pip python3-setuptools python3-wheel)
python_test_packages=(python3-pytest python3-pandas python3-matplotlib python3-venv git openssl)
python_lint_packages=(mypy)

deb_packages=(dpkg-dev file)
deploy_test_packages=(openssl postgresql python3-pytest python3-yaml systemd)

# install_missing PACKAGE...
install_missing() {
  if ! command -v apt-get >/dev/null; then
    say "This is not Debian, so nothing is installed for you. Carom needs the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "there is no sudo. As root, run: apt-get update && apt-get install --no-install-recommends ${missing[*]}"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 || say "Some package lists could not be updated; trying the install anyway"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}
