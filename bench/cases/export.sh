# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# `export` from ClickHouse, against curl fetching the same bytes into a file.

start_clickhouse
say "Filling a table to export"
clickhouse "CREATE TABLE exported ENGINE = MergeTree ORDER BY id AS
  SELECT toUInt32(number) AS id, concat('Name ', substring(hex(MD5(toString(id))), 1, 14)) AS name,
    concat(substring(hex(sipHash128(id)), 1, 10), '@example.com') AS email,
    if(id % 10 = 0, NULL, concat('+1-555-', toString(intHash32(id) % 10000000))) AS phone,
    toLowCardinality(['retail', 'smb', 'enterprise', 'public'][1 + id % 4]) AS segment,
    toDecimal64(intHash32(id) % 10000000, 2) / 100 AS credit,
    toDate('2010-01-01') + intHash32(id) % 5000 AS since, toUInt32(id * 7919 % $rows) AS address_id,
    toDateTime('2025-01-01 00:00:00') + id AS updated_at
  FROM numbers($rows)"
clickhouse "OPTIMIZE TABLE exported FINAL"

# compare_export EXTENSION CLICKHOUSE_FORMAT
compare_export() {
  local select='SELECT * FROM exported'
  for _ in $(seq $((rows > 2000000 ? 3 : 9))); do
    rm -f "by_curl.$1" "exported.$1" && sync
    measure "curl_$1" curl --silent --fail --data-binary "$select FORMAT $2" --output "by_curl.$1" "$CLICKHOUSE_HTTP"
    sync
    measure "export_$1" dimsmith export --on "$CLICKHOUSE_URL" "$select" "exported.$1"
  done
  grep -q " $rows rows\? exported" "export_$1.log" || die "export miscounted: $(cat "export_$1.log")"
  [[ $1 == parquet || $(stat -c %s "exported.$1") == $(stat -c %s "by_curl.$1") ]] ||
    die "export and curl wrote different files"
  rm "by_curl.$1" "exported.$1"
  report "\`export\` of $rows rows from ClickHouse as $1, against curl" "export_$1" "curl_$1"
}
say "Exporting"
compare_export csv CSVWithNames
compare_export jsonl JSONEachRow
compare_export parquet Parquet
