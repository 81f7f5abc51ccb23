# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Publishing the customers after a night, without a server, against dumping their table to a file.

cp -rL "$repository/bench/served" .
SERVE_PORT=$(free_port)
export SERVE_PORT
run_case seed
sql --execute='CREATE DATABASE served CHARACTER SET utf8mb4 COLLATE utf8mb4_bin'
dimsmith -C served load --quiet --at 2026-01-01 >/dev/null

for night in 4 5 6; do
  say "Publishing after night $night"
  sql --init-command="SET @night = $night" <"$repository/bench/customers/sql/night.sql"
  dimsmith -C served load --quiet --at "2026-01-0$night" >/dev/null
  measure dump "${mariadb_client[@]}" --quick --execute='SELECT * FROM served.d_customer'
  measure publish_current dimsmith -C served publish large
  measure publish_history dimsmith -C served publish history
  measure publish_again dimsmith -C served publish large
done

report "\`publish\` of $rows current rows, against a dump" publish_current dump
report "\`publish\` of their history, against a dump" publish_history dump
report "\`publish\` with nothing changed, against a dump" publish_again dump
