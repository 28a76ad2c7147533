# shellcheck shell=bash disable=SC2034
# The packages that Carom needs on Debian and Ubuntu, for ./run.

if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
  # Debian 12's own Boost and Clang are too old.
  boost_packages=(libboost1.81-dev)
  wasm_clang=22
else
  # Debian 13 and Ubuntu 24.04 both have these.
  boost_packages=(libboost-dev libboost-url1.83-dev)
  wasm_clang=18
fi

wasm_packages=({clang,lld}-"$wasm_clang" {libc++,libc++abi,libclang-rt}-"$wasm_clang"-dev-wasm32 wasi-libc)
# All that the image's build needs.
headless_packages=(
  g++ cmake ninja-build pkgconf ccache lld
  # The simulation.
  "${boost_packages[@]}" libglm-dev libhwy-dev libtbb-dev libxxhash-dev liblua5.4-dev
  # The server and the protocol.
  libgrpc++-dev libprotobuf-dev protobuf-compiler protobuf-compiler-grpc libssl-dev
  libcli11-dev libfmt-dev libspdlog-dev nlohmann-json3-dev prometheus-cpp-dev libjemalloc-dev
  libsqlite3-dev libpq-dev
  # Scene files, mesh files and recordings.
  libyaml-dev libabsl-dev libdraco-dev libzstd-dev
  # The web client's modules.
  "${wasm_packages[@]}"
)
build_packages=(
  "${headless_packages[@]}"
  # The viewer.
  libglfw3-dev libepoxy-dev libimgui-dev libstb-dev fonts-dejavu-core libgl1 libgl1-mesa-dri
  libgtest-dev libgmock-dev
)
test_packages=(openssl pgbouncer postgresql sqlite3 xvfb xdotool)
clang_packages=(clang-22 libclang-rt-22-dev)
lint_packages=(clang-format-14 clang-tidy-22 shellcheck lua-check)

python_packages=(python3 python3-grpcio python3-protobuf python3-numpy protobuf-compiler protobuf-compiler-grpc)
wheel_packages=(python3-pip python3-setuptools python3-wheel patchelf)
python_test_packages=(python3-pytest python3-pytest-xdist python3-pandas python3-matplotlib python3-venv git openssl
  openssh-client xvfb xdotool)
python_lint_packages=(mypy)

deb_packages=(dpkg-dev file)
deploy_test_packages=(openssl postgresql python3-pytest python3-yaml systemd)

# Where CMakeLists.txt looks first for Boost.
unpacked_boost=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build-boost

# is_installed PACKAGE_OR_PATTERN
is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Debian's versions of Boost's headers conflict, and other packages depend on its default one.
must_unpack() {
  [[ $1 == libboost1.81-dev ]] && is_installed 'libboost1.[0-9][0-9]-dev'
}

unpack_boost() (
  say "Another Boost is installed, so libboost1.81-dev is only unpacked, in $unpacked_boost"
  rm -rf "$unpacked_boost" && mkdir "$unpacked_boost" && cd "$unpacked_boost" || exit
  apt-get download -qq -o APT::Sandbox::User="$(id -un)" libboost1.81-dev >&2 ||
    fail "libboost1.81-dev could not be downloaded. As root, run: apt-get update"
  # Renamed last, so that an interrupted run leaves nothing that passes for the whole.
  dpkg-deb --extract ./*.deb partial && mv partial/usr usr && rm -r partial ./*.deb
)

# install_missing PACKAGE...: never removes a package.
install_missing() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt-get here, so nothing is installed for you. Carom needs the equivalents of: $*"
    return
  fi
  local package missing=() needs_boost=false
  for package in "$@"; do
    if is_installed "$package"; then
      continue
    elif ! must_unpack "$package"; then
      missing+=("$package")
    elif [[ ! -d $unpacked_boost/usr ]]; then
      needs_boost=true
    fi
  done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}"
  [[ $needs_boost == false ]] || unpack_boost
}

# install_packages PACKAGE...
install_packages() {
  local as_root=()
  say "Installing $*"
  if ((EUID != 0)); then
    command -v sudo >/dev/null ||
      fail "there is no sudo. As root, run: apt-get update && apt-get install --no-install-recommends $*"
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 || say "Some package lists could not be updated; trying the install anyway"
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-remove --no-install-recommends "$@" >&2 ||
    fail "apt-get failed, or would have had to remove a package. To see why, and to decide for yourself, run:" \
      "${as_root[*]} apt-get install --no-install-recommends $*"
}
