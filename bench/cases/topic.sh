# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# JSON messages from Kafka into ClickHouse, against kcat piped into curl.

start_clickhouse
cp -r "$repository/bench/topic" topic
# The mock keeps 5 MiB of each partition.
start_kafka $((rows / 8000 + 4)) tenth all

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

topic_checksum() { clickhouse "SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM $1"; }

# into_new_table SERIES COMMAND...: the command fills $TABLE, which must then equal the rows produced.
into_new_table() {
  export TABLE=$1_$RANDOM
  clickhouse "CREATE TABLE $TABLE AS produced"
  measure "$@"
  [[ $(topic_checksum "$TABLE") == "$(topic_checksum "produced WHERE id < $count")" ]] ||
    die "$1 left other rows than the topic's"
  clickhouse "DROP TABLE $TABLE SYNC"
}

# shellcheck disable=SC2016 # The inner shell expands them.
piped=(bash -c 'kcat -C -b "$KAFKA_BROKER" -t "$TOPIC" -o beginning -e -q "$@" | curl --silent --fail \
  --request POST --upload-file - "$CLICKHOUSE_HTTP?query=INSERT+INTO+$TABLE+FORMAT+JSONEachRow"' kcat)

for TOPIC in tenth all; do
  export TOPIC
  [[ $TOPIC == all ]] && count=$rows || count=$((rows / 10))
  clickhouse "SELECT * FROM produced WHERE id < $count FORMAT JSONEachRow" |
    kcat -P -b "$KAFKA_BROKER" -t $TOPIC -X sticky.partitioning.linger.ms=0 -X linger.ms=200 \
      -X queue.buffering.max.messages=500000
  for _ in 1 2 3; do
    into_new_table piped_$TOPIC "${piped[@]}"
    # kcat pauses whenever its queue is full, so this one has room for the whole topic.
    into_new_table tuned_$TOPIC "${piped[@]}" -X fetch.wait.max.ms=50 \
      -X queued.min.messages=10000000 -X queued.max.messages.kbytes=2000000
    into_new_table loaded_$TOPIC dimsmith -C topic load
  done
  report "$count JSON messages into ClickHouse, against kcat and curl" loaded_$TOPIC piped_$TOPIC
  report "The same, against kcat with a queue for all of them" loaded_$TOPIC tuned_$TOPIC
done
