# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# `export` from ClickHouse, against curl fetching the same bytes into a file.

fill_exported_table

# compare_export EXTENSION CLICKHOUSE_FORMAT
compare_export() {
  local select='SELECT * FROM exported' file=exported.$1 size
  # Both start with no file in the page cache: whoever needs new memory for it is slower.
  for _ in $(seq $((rows > 2000000 ? 3 : 9))); do
    rm -f "$file" && sync
    measure "curl_$1" curl --silent --fail --data-binary "$select FORMAT $2" --output "$file" "$CLICKHOUSE_HTTP"
    size=$(stat -c %s "$file")
    rm "$file" && sync
    measure "export_$1" dimsmith export --on "$CLICKHOUSE_URL" "$select" "$file"
  done
  grep -q " $rows rows\? exported" "export_$1.log" || die "export miscounted: $(cat "export_$1.log")"
  [[ $1 == parquet || $(stat -c %s "$file") == "$size" ]] || die "export and curl wrote different files"
  rm "$file"
  report "\`export\` of $rows rows from ClickHouse as $1, against curl" "export_$1" "curl_$1"
}
say "Exporting"
compare_export csv CSVWithNames
compare_export jsonl JSONEachRow
compare_export parquet Parquet
