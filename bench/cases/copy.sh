# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The customers go from MariaDB into an empty ClickHouse table, beside ClickHouse's own mysql().

cp -r "$repository/bench/copy" .
run_case seed
start_clickhouse
say "Copying"
dimsmith -C copy load >/dev/null
clickhouse 'CREATE TABLE pulled AS copied'
clickhouse 'TRUNCATE TABLE copied SYNC'
pull="INSERT INTO pulled SELECT * FROM mysql('127.0.0.1:${MARIADB_URL##*:}', 'crm', 'customer', 'root', '')"

for _ in $(seq $((rows > 2000000 ? 3 : 7))); do
  for table in copied pulled; do
    if [[ $table == copied ]]; then
      measure copied dimsmith -C copy load
    else
      measure pulled curl --silent --show-error --fail-with-body --data-binary "$pull" "$CLICKHOUSE_HTTP"
    fi
    # Its merges must not run into the next measurement.
    clickhouse "SELECT count(), sum(cityHash64(toString(tuple(*)))) FROM $table" >"$table.sum"
    clickhouse "TRUNCATE TABLE $table SYNC"
  done
  cmp --silent copied.sum pulled.sum || die "the two tables differ"
done
report "Copy of $rows rows from MariaDB to ClickHouse, against \`mysql()\`" copied pulled
