# shellcheck shell=bash disable=SC2154
# Checks the pinned hashes on other platforms, for ./run. It needs common.sh, packages.sh and web.sh.

# test_portable ROOT FOLDER [PLATFORM...]
test_portable() {
  local root=$1 folder=$2 platform options program
  shift 2
  (($# > 0)) || set -- wasm libc++ arm64
  install_missing "${headless_packages[@]}"
  for platform in "$@"; do
    case $platform in
      wasm)
        install_missing "${wasm_packages[@]}"
        install_node
        options=(--toolchain "$root/cmake/Wasm.cmake")
        program=(node --no-warnings "$root/clients/web/tools/run-wasi.js" "$folder/wasm/pinned.wasm")
        ;;
      libc++)
        install_missing clang-22 libc++-22-dev libc++abi-22-dev
        options=(-DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_FLAGS=-stdlib=libc++)
        program=("$folder/libc++/pinned")
        ;;
      arm64)
        install_missing g++-aarch64-linux-gnu qemu-user
        options=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
          -DCMAKE_CXX_FLAGS=-Wno-psabi -DCMAKE_EXE_LINKER_FLAGS=-static)
        program=(qemu-aarch64 "$folder/arm64/pinned")
        ;;
      *) fail "\"$platform\" is none of wasm, libc++ and arm64" ;;
    esac
    cmake -S "$root/tests/portable" -B "$folder/$platform" -G Ninja --log-level=WARNING "${options[@]}" >&2
    compile "$folder/$platform" pinned
    say "Running the pinned scenes: $platform"
    "${program[@]}" || fail "the physics gives other bits with $platform"
  done
}
