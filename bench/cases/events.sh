# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# 1,000 events into a dimension of all customers, and into one of a tenth of them.

cp -r "$repository/bench/events" .
run_case dimension # For its tables, and its hand-written night.

for keys in $((rows / 10)) "$rows"; do
  say "Events into $keys rows"
  sql --init-command="SET @keys = $keys" <events/sql/first.sql
  measure "first_events_$keys" dimsmith -C events load --param "KEYS=$keys"
  for batch in 1 2 3 4 5; do
    sql --init-command="SET @keys = $keys, @batch = $batch" <events/sql/batch.sql
    measure "events_$keys" dimsmith -C events load --param "KEYS=$keys"
  done
  versions=$(sql --execute="SELECT COUNT(*) FROM dw.d_$keys")
  ((versions == keys + 5000)) || die "d_$keys has $versions versions"
  report "1,000 events into $keys rows, against a night" "events_$keys" night_by_hand
done
report "First load of $rows events" "first_events_$rows" first_by_hand
