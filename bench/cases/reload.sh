# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# ClickHouse reloads the customers from `serve`, from nginx, and as a flat dictionary from MariaDB.

run_case serve
nginx_port=$(free_port)
snapshot=$(echo "$scratch"/served/published/dictionaries/large/*.native)
cat >nginx.conf <<CONF
daemon off; master_process off; pid nginx.pid; events {}
http {
  access_log off; sendfile on;
  client_body_temp_path nginx; proxy_temp_path nginx; fastcgi_temp_path nginx;
  uwsgi_temp_path nginx; scgi_temp_path nginx;
  server { listen 127.0.0.1:$nginx_port; location = /dictionaries/large { alias $snapshot; } }
}
CONF
/usr/sbin/nginx -p "$scratch" -c nginx.conf -e stderr 2>nginx.log &
await $! nginx.log "${curl[@]}" --head "http://127.0.0.1:$nginx_port/dictionaries/large"

# MariaDB gets a table of just those rows and columns, so it has nothing to filter.
sql --execute="CREATE TABLE served.flat (PRIMARY KEY (id))
  SELECT id, name, email, phone, segment, credit, since, street, city, zip, country, region
  FROM served.d_customer WHERE time_end > '2199-01-01'"
expected=$(sql --execute='SELECT COUNT(*) FROM served.flat')
ddl=$(dimsmith -C served config large --ddl)
by_hand="${ddl%%SOURCE*} LAYOUT(flat(max_array_size $((rows * 2)))) LIFETIME(0)
  SOURCE(mysql(host '127.0.0.1' port ${MARIADB_URL##*:} user 'root' password ''
    db 'served' table 'flat'));"

# reload SERIES DDL: the second load in a process, by ClickHouse's own clock.
reload() {
  dimsmith sql "$2 SYSTEM RELOAD DICTIONARY large; SYSTEM RELOAD DICTIONARY large;
    SELECT toUInt64(loading_duration * 1e6) FROM system.dictionaries
    WHERE element_count = $expected" | grep . >>"$1.time"
}
say "Reloading"
for _ in {1..7}; do
  reload from_serve "$ddl"
  reload from_nginx "${ddl/:$SERVE_PORT/:$nginx_port}"
  reload from_mariadb "$by_hand"
done
report_serve "ClickHouse reloads $rows rows, against \`flat\` from MariaDB" from_serve from_mariadb
report_serve "The same, against nginx with the same file" from_serve from_nginx
