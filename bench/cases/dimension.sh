# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Customers joined to addresses on MariaDB: a first load, then nights on which 1% change.

cp -r "$repository/bench/customers" .
run_case seed

for round in 1 2 3; do
  say "First load $round of 3"
  sql --execute='DROP DATABASE dw; CREATE DATABASE dw CHARACTER SET utf8mb4 COLLATE utf8mb4_bin'
  rm -rf customers/.dimsmith
  measure first_by_hand "${mariadb_client[@]}" <customers/sql/baseline_first.sql
  measure first dimsmith -C customers load
done

for night in 1 2 3; do
  say "Night $night of 3"
  sql --init-command="SET @night = $night" <customers/sql/night.sql
  sleep 1 # Load times are whole seconds, and each night needs its own.
  measure night_by_hand "${mariadb_client[@]}" <customers/sql/baseline_night.sql
  measure night dimsmith -C customers load
done

differences=$(sql <customers/sql/differences.sql)
((differences == 0)) || die "$differences versions differ between dw.baseline and dw.d_customer"
say "Both tables hold the same $(sql --execute='SELECT COUNT(*) FROM dw.d_customer') versions"

report "First load, $rows rows" first first_by_hand
report "A night, 1% changed" night night_by_hand
