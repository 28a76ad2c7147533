# shellcheck shell=bash disable=SC2154
# Checks and measures the web client, for ./run. It needs common.sh and packages.sh, and the target "web" built.

web_package=$(cd "$(dirname "${BASH_SOURCE[0]}")/../clients/web" && pwd)

# A Node.js from elsewhere is kept: Debian's npm would remove it.
install_node() {
  command -v node >/dev/null || install_missing nodejs
  command -v npm >/dev/null || install_missing npm
}

install_chromium() {
  [[ -n ${CAROM_CHROMIUM-} ]] || install_missing chromium-headless-shell
}

# Firefox draws WebGL with Mesa.
install_firefox() {
  [[ -n ${CAROM_FIREFOX-} ]] || install_missing firefox-esr libegl1 libgl1 libgl1-mesa-dri
}

# test_web BIN [FILE | FOLDER | OPTION]...
test_web() (
  install_missing "${test_packages[@]}" fonts-dejavu-core
  install_chromium
  install_firefox
  cd "$web_package" || exit
  say "Testing the web client"
  CAROM_ASSERTIONS=1 CAROM_BIN=$1 node tools/test.js "${@:2}"
)

lint_web() (
  cd "$web_package" || exit
  say "Checking the web client with Prettier, ESLint and tsc"
  npm run --silent lint
  npm run --silent check
)

# bench_web BIN
bench_web() (
  install_chromium
  cd "$web_package" || exit
  CAROM_BIN=$1 node tools/bench.js
)
