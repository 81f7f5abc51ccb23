# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# `import` of a CSV file into ClickHouse, against curl posting the same file.

fill_exported_table
clickhouse "CREATE TABLE imported AS exported"
dimsmith export --quiet --on "$CLICKHOUSE_URL" 'SELECT * FROM exported' imported.csv >/dev/null
checksum() { clickhouse "SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM $1"; }
expected=$(checksum exported)

# import_with SERIES COMMAND...
import_with() {
  clickhouse "TRUNCATE TABLE imported SYNC" && sync
  measure "$@"
  [[ $(checksum imported) == "$expected" ]] || die "$1 left other rows than the file's"
}
say "Importing"
for _ in $(seq $((rows > 2000000 ? 3 : 9))); do
  import_with curl_import curl --silent --fail --request POST --upload-file - <imported.csv \
    "$CLICKHOUSE_HTTP?query=INSERT+INTO+imported+FORMAT+CSVWithNames"
  import_with import dimsmith import --on "$CLICKHOUSE_URL" imported imported.csv
done
rm imported.csv
report "\`import\` of $rows rows of CSV into ClickHouse, against curl" import curl_import
