# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The nights of the case `dimension`, with the sources in one SQLite file and the target in another.

cp -r "$repository/bench/customers" sqlite
sed -i -E 's|\$\{MARIADB_URL\}/([a-z]+)|sqlite:\1.db|' sqlite/dimsmith.xml
use_client sqlite sqlite3 -bail -cmd "ATTACH 'sqlite/crm.db' AS crm" sqlite/dw.db
move_sources sqlite sqlite:sqlite/crm.db
first_loads sqlite
time_nights sqlite "SQLite"
