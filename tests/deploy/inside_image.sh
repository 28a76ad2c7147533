#!/usr/bin/env bash
# Runs inside the image, as its user, for ./run test-image.
set -euxo pipefail

[[ $(id -u) == 10001 ]]
[[ ! -w /usr/bin/caromd && -z $(command -v g++ node cmake) ]]
[[ ! $(/sbin/ldconfig -p) =~ libGL|libX11 ]]

log=$(mktemp)
CAROM_SECRET=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
CAROM_TOKEN=$(CAROM_SECRET=$CAROM_SECRET carom token admin '*')
export CAROM_SECRET CAROM_TOKEN CAROM_SERVER

start() {
  : >"$log"
  caromd --listen 127.0.0.1:0 --http 127.0.0.1:0 2>>"$log" &
  server=$!
  trap 'kill "$server"' EXIT
  until grep -q '"listening"' "$log"; do
    kill -0 "$server" || { cat "$log" && false; }
    sleep 0.2
  done
  CAROM_SERVER=$(sed -n 's/.*"grpc":"\([^"]*\)".*/\1/p' "$log")
}

stop() {
  trap - EXIT
  kill "$server"
  wait "$server"
}

start
carom create pool /usr/share/carom/examples/pool.yaml --paused
carom step pool 30
exec 3<>"/dev/tcp/127.0.0.1/$(sed -n 's/.*"http":"127.0.0.1:\([0-9]*\)".*/\1/p' "$log")"
printf 'GET / HTTP/1.0\r\n\r\n' >&3
grep '<script' <&3
stop

start
[[ $(carom step pool 1) == "tick 31" ]]
stop
