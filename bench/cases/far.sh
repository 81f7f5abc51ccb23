# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The database is 20 ms away, from dimsmith and from the client of the hand-written SQL.

workload far
seed far "$rows"
first_loads far
build release slow_link
port=$(free_port)
slow_link "$port" "${MARIADB_URL##*:}" 20 &
use_client sql mariadb --no-defaults --host=127.0.0.1 "--port=$port" --user=root --batch --skip-column-names
await $! /dev/null "${client[@]}" --execute='SELECT 1'
MARIADB_URL=mysql://root@127.0.0.1:$port time_nights far "A database 20 ms away"
drop_workload far
