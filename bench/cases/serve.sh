# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# `serve` under 64 clients, and answering lookups by key. Each row shows its peak memory so far.

run_case publish
dimsmith -C served publish --quiet small >/dev/null
serve_url=http://127.0.0.1:$SERVE_PORT
curl=(curl --silent --show-error --fail --noproxy '*' --header 'Authorization: Bearer bench-token')
dimsmith -C served serve 2>serve.log &
serve=$!
await "$serve" serve.log "${curl[@]}" "$serve_url/healthz"

# fetch SERIES CURL_ARGUMENT...: adds the request's microseconds to a series.
fetch() {
  "${curl[@]}" --output "$1.out" --write-out '%{time_total}\n' "${@:2}" |
    LC_ALL=C awk '{ printf "%d\n", $1 * 1e6 }' >>"$1.time"
}

# report_serve TITLE SERIES [BASELINE_SERIES]
report_serve() {
  awk '$1 == "VmHWM:" { print $2 }' "/proc/$serve/status" >"$2.memory"
  report "$@"
}

say "64 clients, of which 16 stall"
stalled=()
clients=()
formats=(Native TabSeparated)
for client in {0..63}; do
  target="/dictionaries/large?format=${formats[client % 2]}"
  if ((client < 16)); then
    exec {socket}<>"/dev/tcp/127.0.0.1/$SERVE_PORT"
    printf 'GET %s HTTP/1.0\r\nAuthorization: Bearer bench-token\r\n\r\n' "$target" >&"$socket"
    stalled+=("$socket")
  else
    "${curl[@]}" --output /dev/null "$serve_url$target" &
    clients+=($!)
  fi
done
for client in "${clients[@]}"; do
  while kill -0 "$client" 2>/dev/null; do
    fetch health "$serve_url/healthz"
    sleep 0.05
  done
  wait "$client"
done
fetch health "$serve_url/healthz"
for socket in "${stalled[@]}"; do exec {socket}>&-; done
sort -n health.time | tail -1 >slowest_health.time
report_serve "The slowest \`/healthz\` while 64 clients download, 16 of them stalled" slowest_health

say "Looking up keys"
look_up() { fetch "$1" --data-binary "@$2.keys" "$serve_url/dictionaries/$2?format=Native"; }
for size in large small; do
  dimsmith -C served sql --format Native \
    "SELECT id FROM $size ORDER BY cityHash64(id) LIMIT 1000" >"$size.keys"
  look_up "first_post_$size" "$size"
  found=$(dimsmith sql "SELECT count() FROM file('$scratch/first_post_$size.out', Native)")
  ((found == 1000)) || die "a POST into $size gave $found rows"
done
for _ in {1..51}; do
  look_up post_large large
  look_up post_small small
done
report_serve "The first POST into $rows rows, which builds the index" first_post_large
report_serve "A POST of 1,000 keys into $rows rows, against 10,000 rows" post_large post_small
