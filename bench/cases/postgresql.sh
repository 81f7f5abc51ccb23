# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The nights of the case `dimension`, with sources and target on PostgreSQL.

start_postgresql
cp -r "$repository/bench/customers" postgresql
sed -i -E "s|\\$\{MARIADB_URL\}/[a-z]+|$POSTGRESQL_URL|" postgresql/dimsmith.xml
use_client postgresql psql --no-psqlrc --quiet --tuples-only --no-align --set=ON_ERROR_STOP=1 "$POSTGRESQL_URL"
move_sources postgresql "$POSTGRESQL_URL"
first_loads postgresql
# What autovacuum does during a day.
time_nights postgresql "A night on PostgreSQL" "${client[@]}" --command='VACUUM ANALYZE' --command=CHECKPOINT
