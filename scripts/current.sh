# shellcheck shell=bash disable=SC2154
# Builds with current compilers and libraries, for ./run. It needs common.sh, packages.sh and python.sh.

# test_conda FOLDER [CTEST_OPTION...]: the server, the command line and their tests, with conda-forge's.
test_conda() (
  local tools=$1-tools library
  command -v micromamba >/dev/null || fail "the current libraries need micromamba, which is not on PATH"
  install_missing ccache lld liblua5.4-dev libjemalloc-dev "${test_packages[@]}"
  [[ -x $tools/bin/g++ ]] ||
    micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
      gcc gxx 'sysroot_linux-64>=2.34' cmake ninja pkg-config 'libgrpc>=1.83' 'libboost-devel>=1.91' glm libhwy \
      tbb-devel xxhash cli11 'fmt>=12' 'spdlog>=1.15' nlohmann_json prometheus-cpp libpq libsqlite yaml draco zstd \
      zlib gtest >&2 || fail "micromamba could not install the current libraries"

  # conda-forge has no C++ build of Lua, and its jemalloc lacks aligned_alloc. So these two are Debian's.
  cp -r /usr/include/lua5.4/* /usr/include/*/lua5.4-deb-multiarch.h /usr/include/jemalloc "$tools/include"
  for library in lua5.4-c++ jemalloc; do
    cp -P --remove-destination /usr/lib/*/"lib$library".so* "$tools/lib"
    printf 'Name: %s\nDescription:\nVersion: 5\nLibs: -L%s -l%s\n' "$library" "$tools/lib" "$library" \
      >"$tools/lib/pkgconfig/$library.pc"
  done

  PATH=$tools/bin:$PATH configure "$1" -DCMAKE_PREFIX_PATH="$tools" -DCMAKE_C_COMPILER="$tools/bin/gcc" \
    -DCMAKE_CXX_COMPILER="$tools/bin/g++" -DCAROM_VIEWER=OFF -DCAROM_WEB=OFF
  PATH=$tools/bin:$PATH compile "$1" all
  "$tools/bin/ctest" --test-dir "$1" --output-on-failure --no-tests=error --parallel "$((2 * $(nproc)))" "${@:2}"
)

# test_debian FOLDER SUITE: the README's first command and the C++ tests, in a tree of Debian that starts out bare.
test_debian() {
  local tree=$1/$2
  ((EUID == 0)) || fail "making a tree of Debian needs root"
  install_missing mmdebstrap debian-archive-keyring git
  mkdir -p "$1"
  [[ -d $tree/carom ]] || mmdebstrap --quiet --variant=minbase "$2" "$tree"
  mkdir -p "$tree/carom"
  # The build folders stay, and the files keep their times, so a second run compiles only what has changed.
  find "$tree/carom" -mindepth 1 -maxdepth 1 ! -name 'build*' -exec rm -r {} +
  git -C "$repository" ls-files -z --cached --others --exclude-standard |
    tar -C "$repository" --null --files-from=- --ignore-failed-read -c | tar -C "$tree/carom" -x
  # The packages must not start their servers.
  install -m 755 /dev/stdin "$tree/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
  # It reaches the network as this machine does, and trusts the same authorities.
  cp /etc/hosts /etc/resolv.conf "$tree/etc"
  [[ ! -d /usr/local/share/ca-certificates ]] || cp -r /usr/local/share/ca-certificates "$tree/usr/local/share"
  # The mounts and all processes end with the namespaces.
  # shellcheck disable=SC2016 # The inner shell expands it.
  unshare --mount --pid --fork --kill-child --mount-proc="$tree/proc" sh -c \
    'mount --rbind /dev "$1/dev" && mount --rbind /sys "$1/sys" && exec chroot "$1" /carom/tests/deploy/inside_tree.sh' \
    sh "$tree"
  say "Carom builds, runs and passes its C++ tests in $2"
}
