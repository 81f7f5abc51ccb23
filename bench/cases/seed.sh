# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Times nothing: it fills MariaDB with the customers that other cases read.

start_mariadb
say "Seeding $rows customers"
sql --init-command="SET @rows = $rows" <"$repository/bench/customers/sql/seed.sql" >/dev/null
