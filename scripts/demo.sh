# shellcheck shell=bash
# Starts a server and a viewer on one scene, for ./run. Whatever it starts ends with it.

# find_scene EXAMPLES_FOLDER PATH_OR_NAME
find_scene() {
  local candidate
  for candidate in "$2" "$1/$2" "$1/$2.yaml"; do
    if [[ -f $candidate ]]; then
      realpath --no-symlinks -- "$candidate"
      return
    fi
  done
  fail "\"$2\" is neither a file, an example nor a command. See ./run help."
}

stop_demo() {
  local id
  trap '' INT TERM HUP
  # The viewer goes first, so that it does not see the server go.
  for id in $demo_viewer $demo_server; do
    kill "$id" 2>/dev/null || true
    wait "$id" 2>/dev/null || true
  done
  rm -rf "$demo_folder"
}

# start_server BIN. Sets demo_server and demo_address.
start_server() {
  local log=$demo_folder/caromd.log
  : >"$log"
  "$1/caromd" --store memory 2>"$log" &
  demo_server=$!
  until demo_address=$(sed -n 's/.*"grpc":"\([^"]*\)".*/\1/p' "$log") && [[ -n $demo_address ]]; do
    if ! kill -0 "$demo_server" 2>/dev/null; then
      cat "$log" >&2
      fail "the server did not start. For free ports: CAROM_LISTEN=127.0.0.1:0 CAROM_HTTP=127.0.0.1:0 ./run"
    fi
    sleep 0.05
  done
}

# demo BIN SCENE [reseed]
demo() {
  local bin=$1 scene=$2
  demo_server='' demo_viewer='' demo_folder=$(mktemp -d)
  trap stop_demo EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP

  if [[ -n ${3-} ]]; then
    sed "s/^seed:.*/seed: $SRANDOM/" "$scene" >"$demo_folder/scene.yaml"
    scene=$demo_folder/scene.yaml
  fi
  start_server "$bin"
  export CAROM_SERVER=$demo_address
  "$bin/carom" create demo "$scene" >&2

  say "The session \"demo\" runs at $demo_address. From another terminal, try:"
  printf "      %q --server $demo_address %s\n" "$bin/carom" 'spawn demo --count 200 --speed 60 --radius 1' \
    "$bin/carom-viewer" demo >&2
  if [[ -n ${DISPLAY-}${WAYLAND_DISPLAY-} ]]; then
    say "Esc or Ctrl-C quits."
    "$bin/carom-viewer" demo &
  else
    say "There is no display, so here are its figures. Ctrl-C quits."
    say "To view it from another machine, forward the port: ssh -L 7450:$demo_address $(uname -n)"
    "$bin/carom" watch demo &
  fi
  demo_viewer=$!
  wait "$demo_viewer"
}
