# shellcheck shell=bash
# Starts a server, a viewer and any bots on one scene, for ./run. Whatever it starts ends with it.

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
  # The server goes last, so that the others do not see it go.
  for id in $demo_viewer "${demo_bots[@]}" $demo_server; do
    kill "$id" 2>/dev/null || true
    wait "$id" 2>/dev/null || true
  done
  rm -rf "$demo_folder"
}

# start_server BIN. Sets demo_server, demo_address and demo_http.
start_server() {
  local log=$demo_folder/caromd.log
  : >"$log"
  "$1/caromd" --store memory 2>"$log" &
  demo_server=$!
  until demo_address=$(sed -n 's/.*"grpc":"\([^"]*\)".*/\1/p' "$log") && [[ -n $demo_address ]]; do
    if ! kill -0 "$demo_server" 2>/dev/null; then
      if [[ -z $demo_token ]] && grep -q 'it has no sock_diag' "$log"; then
        start_server_with_secret "$1"
        return
      fi
      cat "$log" >&2
      fail "the server did not start. For free ports: CAROM_LISTEN=127.0.0.1:0 CAROM_HTTP=127.0.0.1:0 ./run"
    fi
    sleep 0.05
  done
  demo_http=$(sed -n 's/.*"http":"\([^"]*\)".*/\1/p' "$log")
}

# start_server_with_secret BIN. For a kernel that does not tell which user is calling. Sets demo_token too.
start_server_with_secret() {
  export CAROM_SECRET_FILE=$demo_folder/secret
  od -An -N32 -tx1 /dev/urandom | tr -d ' \n' >"$CAROM_SECRET_FILE"
  demo_token=$("$1/carom" token admin '*' --ttl 365d)
  export CAROM_TOKEN=$demo_token
  start_server "$1"
  say "This kernel cannot tell users apart, so the server takes a token. In another terminal, first run:"
  printf '      %s\n' "export CAROM_TOKEN=$demo_token" >&2
}

has_display() {
  [[ -n ${DISPLAY-}${WAYLAND_DISPLAY-} ]]
}

# offer_link WHAT_IT_IS_FOR
offer_link() {
  local port=${demo_http##*:}
  say "$1"
  printf '      %s\n' "http${CAROM_TLS_CERT:+s}://$demo_http/?session=demo${demo_token:+#token=$demo_token}" >&2
  say "From another machine, forward the port first (and 7450:$demo_address for carom-viewer):"
  printf '      %s\n' "ssh -L $port:$demo_http $(uname -n)" >&2
  [[ -n $demo_token ]] ||
    say "It admits only your user and root. For someone who logs in as another, set CAROM_ALLOW_USER=NAME."
}

# show_scene BIN MODE. Sets demo_viewer.
show_scene() {
  local command='time-scale demo 0.25'
  # Only the classic cube is known to have room for these.
  [[ $2 == reseed ]] && command='spawn demo --count 200 --speed 60 --radius 1'
  say "The session \"demo\" runs at $demo_address. From another terminal, try:"
  printf "      %q --server $demo_address %s\n" "$1/carom" "$command" "$1/carom-viewer" demo >&2
  if has_display; then
    offer_link "A browser shows it too, at:"
    say "Esc or Ctrl-C quits."
    "$1/carom-viewer" demo &
  else
    offer_link "There is no display here. To see it, open this link in a browser:"
    say "Meanwhile, here are its figures. Ctrl-C quits."
    "$1/carom" watch demo &
  fi
  demo_viewer=$!
}

# play_game BIN MODE SEAT... Sets demo_viewer and demo_bots.
# The other seats are for people in the mode "friend", stay empty in "alone" and "early", and are otherwise for bots.
play_game() {
  local bin=$1 mode=$2 seat join='--name Guest' verb=watches start=()
  shift 2
  [[ $mode == friend ]] && join="--play $join" verb=joins
  [[ $mode == early ]] && start=(--start)
  say "The match \"demo\" runs at $demo_address. Someone else $verb with:"
  printf "      %q --server $demo_address demo $join\n" "$bin/carom-viewer" >&2
  if [[ $mode == friend ]]; then
    offer_link "Or, with nothing to install, they open this link in a browser and take a seat:"
  else
    offer_link "Or anyone watches in a browser, at:"
  fi
  case $mode in
    friend | alone) ;;
    early) say "To wait for other players before the start, add --friend to this command." ;;
    *) say "For a person to play in the bot's place, add --friend to this command." ;;
  esac
  if has_display; then
    say "You have the seat $1. Esc or Ctrl-C quits."
    "$bin/carom-viewer" demo --seat="$1" --name="${USER:-Host}" "${start[@]}" &
    shift
  else
    say "There is no display here, so open that link yourself. Meanwhile, here is the score. Ctrl-C quits."
    "$bin/carom" watch demo --score &
  fi
  demo_viewer=$!
  [[ $mode == friend || $mode == alone || $mode == early ]] && return
  for seat in "$@"; do
    "$bin/carom" bot demo --seat="$seat" --name=Bot >/dev/null 2>>"$demo_folder/bots.log" &
    demo_bots+=($!)
  done
}

# game_mode BIN SCENE MODE SEAT_COUNT. Prints the mode for play_game. The bot knows no game with a script.
game_mode() {
  local json
  json=$("$1/carom" scene "$2" --json)
  if [[ $3 == friend || $json != *'"script":{'* ]]; then
    echo "$3"
  elif (($4 == 1)); then
    echo alone
  elif [[ $json == *'"early_start":true'* ]]; then
    echo early
  else
    echo friend
  fi
}

# Returns the viewer's status. If a bot ends first, as on a table that it cannot play, it says why.
await_viewer() {
  local ended='' status=0
  if ((${#demo_bots[@]} > 0)) && kill -0 "$demo_viewer" 2>/dev/null; then
    wait -n -p ended "$demo_viewer" "${demo_bots[@]}" || status=$?
    [[ ${ended-} == "$demo_viewer" ]] && return "$status"
    say "A bot has left its seat, which anyone can take with --play. $(grep -m 1 '^carom:' "$demo_folder/bots.log")"
  fi
  wait "$demo_viewer"
}

# demo BIN SCENE [reseed | friend]
demo() {
  local bin=$1 scene=$2 mode=${3-} seats
  demo_server='' demo_token='' demo_viewer='' demo_bots=() demo_folder=$(mktemp -d)
  trap stop_demo EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP

  if [[ $mode == reseed ]]; then
    sed "s/^seed:.*/seed: $SRANDOM/" "$scene" >"$demo_folder/scene.yaml"
    scene=$demo_folder/scene.yaml
  fi
  # What is set for reaching another server would not suit this one.
  [[ -n ${CAROM_TLS_CERT-} ]] || unset CAROM_TLS CAROM_TLS_CA
  start_server "$bin"
  export CAROM_SERVER=$demo_address
  "$bin/carom" create demo "$scene" >&2
  mapfile -t seats < <("$bin/carom" info demo | sed -n 's/^seat  *\(.*\): free.*/\1/p')
  if ((${#seats[@]} > 0)); then
    mode=$(game_mode "$bin" "$scene" "$mode" "${#seats[@]}")
    play_game "$bin" "$mode" "${seats[@]}"
  else
    [[ $mode != friend ]] || fail "--friend needs a scene with seats, such as hockey."
    show_scene "$bin" "$mode"
  fi
  await_viewer
}
