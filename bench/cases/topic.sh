# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# JSON messages from Kafka into ClickHouse, against kcat piped into curl.

start_clickhouse
build release mock_kafka
cp -r "$repository/bench/topic" topic
# The mock keeps 5 MiB of each partition.
partitions=$((rows / 8000 + 4))
"$repository/build/release/mock_kafka" $partitions tenth all >topic/address 2>topic/log &
await $! topic/log test -s topic/address
KAFKA_BROKER=$(<topic/address)
export KAFKA_BROKER

say "Producing $rows messages"
clickhouse "CREATE TABLE produced ENGINE = MergeTree ORDER BY (event_type, id) AS
  SELECT number AS id,
    CAST(1 + number % 4, 'Enum8(''PushEvent'' = 1, ''IssuesEvent'' = 2, ''ForkEvent'' = 3, ''WatchEvent'' = 4)') AS event_type,
    toLowCardinality(concat('user', toString(intHash32(number) % 5000))) AS actor,
    toLowCardinality(concat('org/repo', toString(intHash32(number + 1) % 800))) AS repo,
    toDateTime('2025-01-01 00:00:00') + number AS created_at, created_at + number % 9000 AS updated_at,
    concat('Fix ', lower(hex(MD5(toString(number)))), ' in the parser') AS title,
    toUInt16(number % 300) AS comments, toUInt32(intHash32(number) % 100000) AS additions,
    arrayMap(i -> concat('label', toString((number + i) % 20)), range(number % 4)) AS labels,
    CAST(map('files', number % 30, 'commits', number % 7), 'Map(String, UInt32)') AS counts
  FROM numbers($rows)"

# time_topic TOPIC COUNT
time_topic() {
  local checksum expected run
  checksum='SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM'
  expected=$(clickhouse "$checksum produced WHERE id < $2")
  clickhouse "SELECT * FROM produced WHERE id < $2 FORMAT JSONEachRow" |
    kcat -P -b "$KAFKA_BROKER" -t "$1" -X sticky.partitioning.linger.ms=0 -X linger.ms=200 -X queue.buffering.max.messages=500000
  for run in 1 2 3; do
    clickhouse "CREATE TABLE piped_$1_$run AS produced" && clickhouse "CREATE TABLE loaded_$1_$run AS produced"
    # With room for all messages, since kcat sleeps for a second whenever its queue is full.
    measure "piped_$1" bash -c "kcat -C -b $KAFKA_BROKER -t $1 -o beginning -e -q -X fetch.wait.max.ms=50 \
      -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2000000 |
      curl --silent --fail --request POST --upload-file - '$CLICKHOUSE_HTTP?query=INSERT+INTO+piped_$1_$run+FORMAT+JSONEachRow'"
    [[ $(clickhouse "$checksum piped_$1_$run") == "$expected" ]] || die "kcat left other rows than the topic's"
    clickhouse "DROP TABLE piped_$1_$run SYNC"
    TOPIC=$1 TABLE=loaded_$1_$run measure "loaded_$1" dimsmith -C topic load
    [[ $(clickhouse "$checksum loaded_$1_$run") == "$expected" ]] || die "dimsmith left other rows than the topic's"
    clickhouse "DROP TABLE loaded_$1_$run SYNC"
  done
  report "$2 JSON messages into ClickHouse, against kcat and curl" "loaded_$1" "piped_$1"
}
time_topic tenth $((rows / 10))
time_topic all "$rows"
