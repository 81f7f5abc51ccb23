# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The customers with sources, engine and target in ClickHouse, against a rebuild of the table in
# SQL. The first three nights are timed, and the three after the 50th (or after $NIGHTS).

start_clickhouse
export CLICKHOUSE_SERVER=${CLICKHOUSE_URL%/*}
cp -rL "$repository/bench/clickhouse" in_clickhouse
run_sql=in_clickhouse/run-sql

# Neither side is to pay for the merges that the other left.
await_merges() {
  while (($(clickhouse 'SELECT count() FROM system.merges') > 0)); do sleep 0.1; done
}

say "Filling ClickHouse"
$run_sql in_clickhouse/sql/seed.sql "param_rows=$rows"
$run_sql in_clickhouse/sql/baseline_first.sql
dimsmith -C in_clickhouse load --quiet --at '2026-01-01 00:00:00' >/dev/null

aged=${NIGHTS:-50}
for ((night = 1; night <= aged + 3; ++night)); do
  say "Night $night of $((aged + 3))"
  series=between
  ((night > 3)) || series=early
  ((night <= aged)) || series=late
  at=$(date --utc --date="2026-01-01 $night days" '+%F %T')
  $run_sql in_clickhouse/sql/night.sql "param_night=$night"
  await_merges
  measure "${series}_rebuild" $run_sql in_clickhouse/sql/baseline_night.sql "param_at=${at/ /+}"
  await_merges
  measure "$series" dimsmith -C in_clickhouse load --at "$at"
done

differences=$($run_sql in_clickhouse/sql/differences.sql)
((differences == 0)) || die "$differences versions differ between dw.baseline and dw.d_customer"
say "Both tables hold the same $(clickhouse 'SELECT count() FROM dw.d_customer') versions"

report "A night in ClickHouse, against a rebuild in SQL" early early_rebuild
report "The same after $aged nights" late late_rebuild
report "After $aged nights, against the first nights" late early
