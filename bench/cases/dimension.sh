# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Customers joined to addresses on MariaDB: a first load, then nights on which 1% change.

cp -r "$repository/bench/customers" night
run_case seed

for round in 1 2 3; do
  say "First load $round of 3"
  sql --execute='DROP DATABASE dw; CREATE DATABASE dw CHARACTER SET utf8mb4 COLLATE utf8mb4_bin'
  rm -rf night/.dimsmith
  measure first_by_hand "${mariadb_client[@]}" <night/sql/baseline_first.sql
  measure first dimsmith -C night load
done
report "First load, $rows rows" first first_by_hand

time_nights night "A night, 1% changed"
