# shellcheck shell=bash disable=SC2154
# Builds with current compilers and libraries, for ./run. It needs common.sh and packages.sh.

# test_conda FOLDER [CTEST_OPTION...]: the server, the command line and their tests, with conda-forge's.
test_conda() (
  local tools=$1-tools library
  command -v micromamba >/dev/null || fail "the current libraries need micromamba, which is not on PATH"
  install_missing liblua5.4-dev libjemalloc-dev grpc-proto "${test_packages[@]}"
  [[ -x $tools/bin/g++ ]] ||
    micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
      gcc gxx 'sysroot_linux-64>=2.34' cmake ninja pkg-config 'libgrpc>=1.83' 'libboost-devel>=1.91' glm libhwy \
      tbb-devel xxhash cli11 fmt 'spdlog>=1.15' nlohmann_json prometheus-cpp libpq libsqlite yaml draco zstd \
      zlib gtest >&2 || fail "micromamba could not install the current libraries"

  # conda-forge has no C++ build of Lua, and its jemalloc lacks aligned_alloc. So these two are Debian's.
  cp -r /usr/include/lua5.4/* /usr/include/*/lua5.4-deb-multiarch.h /usr/include/jemalloc "$tools/include"
  for library in lua5.4-c++ jemalloc; do
    cp -P --remove-destination /usr/lib/*/"lib$library".so* "$tools/lib"
    printf 'Name: %s\nDescription:\nVersion: 5\nLibs: -L%s -l%s\n' "$library" "$tools/lib" "$library" \
      >"$tools/lib/pkgconfig/$library.pc"
  done
  # conda-forge's description of Draco has relative paths.
  sed -i -E "s#-(I|L)(include|lib)#-\\1$tools/\\2#" "$tools/lib/pkgconfig/draco.pc"

  PATH=$tools/bin:$PATH configure "$1" -DCMAKE_PREFIX_PATH="$tools" -DCMAKE_C_COMPILER="$tools/bin/gcc" \
    -DCMAKE_CXX_COMPILER="$tools/bin/g++" -DCAROM_VIEWER=OFF -DCAROM_WEB=OFF
  PATH=$tools/bin:$PATH compile "$1" all
  "$tools/bin/ctest" --test-dir "$1" --output-on-failure --no-tests=error --parallel "$((2 * $(nproc)))" "${@:2}"
)
