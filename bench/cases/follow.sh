# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# How long a Debezium event takes to show in dictGet, under `run --follow` with batch-wait="1s".

start_mariadb
start_clickhouse
start_kafka 16 changes
cp -r "$repository/bench/followed" followed
sql --execute='CREATE DATABASE followed'
SERVE_PORT=$(free_port)
export SERVE_PORT

# produce OP CITY SECOND: an event for each id on standard input.
produce() {
  awk -v op="$1" -v city="$2" -v second="$3" '{
    printf "%d\t{\"op\":\"%s\",\"after\":{\"id\":%d,\"city\":\"%s\"},", $1, op, $1, city
    printf "\"source\":{\"ts_ms\":%d000,\"lsn\":%d}}\n", 1767225600 + second, second
  }' | kcat -P -b "$KAFKA_BROKER" -t changes -K '\t'
}
export -f produce clickhouse

seq $((rows / 10)) | produce r first 0
dimsmith -C followed serve &>followed/serve.log &
await $! followed/serve.log curl --silent --fail "http://127.0.0.1:$SERVE_PORT/healthz"
dimsmith -C followed run --quiet >/dev/null
dimsmith -C followed run --follow &>followed/log &
follower=$!
await $follower followed/log grep --quiet 'dictionary cities' followed/log

for change in 1 2 3 4 5; do
  # shellcheck disable=SC2016 # The inner shell expands them.
  measure followed bash -c 'echo 7 | produce u "city$1" "$1"
    until [[ $(clickhouse "SELECT dictGet('\''cities'\'', '\''city'\'', 7)") == "city$1" ]]; do sleep 0.05; done' - $change
done
awk '/VmHWM/ { print $2 }' /proc/$follower/status >"$scratch/followed.memory"
kill $follower
report "From an event to \`dictGet\`, with $((rows / 10)) keys and \`batch-wait=\"1s\"\`" followed
