#!/usr/bin/env bash
# What ./run test-debian does in its tree, where nothing of Carom's need be installed.
set -euo pipefail
export PATH=/usr/sbin:/usr/bin HOME=/root CAROM_LISTEN=127.0.0.1:0 CAROM_HTTP=127.0.0.1:0
unset DISPLAY WAYLAND_DISPLAY
cd "$(dirname "$0")/../.."

# Without a display, ./run prints the classic scene's figures until it is stopped.
: >run.log
# shellcheck disable=SC2094 # Both only append.
./run >>run.log 2> >(tee -a run.log >&2) &
until grep -q 'tick [1-9]' run.log; do
  kill -0 $! 2>/dev/null
  sleep 1
done
link=$(grep -o 'http://127[^ ]*' run.log)
node -e 'fetch(process.argv[1]).then((page) => process.exit(page.ok ? 0 : 1))' "$link"
kill $!
wait $! || (($? == 143))

unset CAROM_LISTEN CAROM_HTTP
./run test --timeout 600
./run test-portable wasm
