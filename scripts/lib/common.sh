# shellcheck shell=bash
# Sourced by every script: stops at the first failure, and cleans up after itself.

set -euo pipefail
shopt -s inherit_errexit

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d -t dimsmith.XXXXXX)

# Ends the script's own background jobs, and removes its scratch folder.
clean_up() {
  local job
  for job in $(jobs -pr); do kill "$job" 2>/dev/null || true; done
  wait
  rm -rf "$scratch"
}
trap clean_up EXIT

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

# configure PRESET [CMAKE_OPTION...]
configure() {
  say "Configuring build/$1"
  cmake -S "$repository" --preset "$@" >/dev/null
}

# build PRESET TARGET
build() {
  cmake --build "$repository/build/$1" --target "$2" --parallel "$(nproc)" >&2
}

# Prints a port that no socket uses, below the range that the kernel hands out.
free_port() {
  local port
  while true; do
    port=$((20000 + RANDOM % 12000))
    grep -qs "$(printf ':%04X ' "$port")" /proc/net/tcp /proc/net/tcp6 || break
  done
  echo "$port"
}

# await PID LOG COMMAND...: waits until the command succeeds, or shows the server's log and fails.
await() {
  local server=$1 log=$2 deadline=$((SECONDS + 60))
  shift 2
  until "$@" &>/dev/null; do
    if ! kill -0 "$server" 2>/dev/null || ((SECONDS > deadline)); then
      die "the server did not start: $(cat "$log")"
    fi
    sleep 0.1
  done
}
