# shellcheck shell=bash
# Completion for carom, caromd and carom-viewer. It reads the program's --help, so it has no list of its own.

_carom() {
  local program=${1/#\~\//$HOME/} word=$2 previous=$3 subcommands='' chosen=() help each
  help=$("$program" --help 2>/dev/null) || return

  if [[ ${program##*/} == carom ]]; then
    subcommands=$(sed -nE 's/^  ([a-z][a-z-]*)  +[A-Z].*/\1/p' <<<"$help")
    for each in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
      if [[ $'\n'$subcommands$'\n' == *$'\n'"$each"$'\n'* ]]; then
        chosen=("$each")
        help=$("$program" "$each" --help 2>/dev/null) || return
        break
      fi
    done
  fi

  # With no reply, bash offers files.
  COMPREPLY=()
  if [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$(sed -nE 's/^  (-[a-z],)?(--[a-z0-9-]+).*/\2/p' <<<"$help")" -- "$word")
  elif ((${#chosen[@]} == 0)) && [[ $previous != = && $help != *$'\n'"  $previous "[A-Z]* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$subcommands" -- "$word")
  fi
}

complete -o default -F _carom carom caromd carom-viewer
