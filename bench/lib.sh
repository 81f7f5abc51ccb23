# shellcheck shell=bash
# What the cases in bench/cases share: servers of their own, timing, and the table of results.

# shellcheck source=../scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/lib/common.sh"

mariadb_client=(mariadb --no-defaults "--socket=$scratch/mariadb.sock" --user=root --batch
  --skip-column-names --default-character-set=utf8mb4)
sql() { "${mariadb_client[@]}" "$@"; }

# run_case NAME: runs it unless it has run. A case may build on another.
run_case() {
  [[ ! -e $scratch/$1.ran ]] || return 0
  touch "$scratch/$1.ran"
  [[ -f $repository/bench/cases/$1.sh ]] || die "there is no bench/cases/$1.sh"
  # shellcheck source=/dev/null
  source "$repository/bench/cases/$1.sh"
}

# Starts it once, and exports MARIADB_URL.
start_mariadb() {
  [[ ! -e $scratch/mariadb ]] || return 0
  local port options=(--no-defaults "--datadir=$scratch/mariadb") log=$scratch/mariadb.log
  ((EUID != 0)) || options+=(--user=root)
  port=$(free_port)
  mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal &>"$log" ||
    die "cannot set up MariaDB: $(cat "$log")"
  /usr/sbin/mariadbd "${options[@]}" --socket="$scratch/mariadb.sock" --port="$port" \
    --bind-address=127.0.0.1 --innodb-buffer-pool-size=12G --innodb-log-file-size=1G &>"$log" &
  await $! "$log" sql --execute='SELECT 1'
  export MARIADB_URL=mysql://root@127.0.0.1:$port
}

# Starts it, and exports POSTGRESQL_URL. It refuses to run as root.
start_postgresql() {
  local folder=$scratch/postgresql-data port programs as_user=()
  programs=$(find /usr/lib/postgresql -name initdb -printf '%h\n' | sort -V | tail -n 1)
  mkdir "$folder"
  if ((EUID == 0)); then
    as_user=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
    chmod o+x "$scratch"
    chown nobody "$folder"
  fi
  port=$(free_port)
  "${as_user[@]}" "$programs/initdb" "$folder" --username=postgres -EUTF8 --no-locale --no-sync \
    &>"$folder.log" || die "cannot set up PostgreSQL: $(cat "$folder.log")"
  "${as_user[@]}" "$programs/postgres" -D "$folder" -h 127.0.0.1 -p "$port" -k '' \
    --shared_buffers=4GB --max_wal_size=4GB &>"$folder.log" &
  export POSTGRESQL_URL=postgresql://postgres@127.0.0.1:$port/postgres
  await $! "$folder.log" psql "$POSTGRESQL_URL" --command='SELECT 1'
}

# clickhouse STATEMENT [CURL_OPTION...]
clickhouse() { curl --silent --show-error --fail-with-body --data-binary "$@" "$CLICKHOUSE_HTTP"; }

# Starts ClickHouse 26.7 once, and exports CLICKHOUSE_URL for dimsmith and CLICKHOUSE_HTTP for curl.
start_clickhouse() {
  local folder=$scratch/clickhouse port
  [[ ! -e $folder ]] || return 0
  build release chdb_server
  mkdir "$folder"
  port=$(free_port)
  cat >"$folder/config.xml" <<XML
<clickhouse>
  <logger><level>warning</level><console>1</console></logger>
  <path>$folder/data/</path> <tmp_path>$folder/tmp/</tmp_path>
  <listen_host>127.0.0.1</listen_host> <http_port>$port</http_port> <tcp_port>$(free_port)</tcp_port>
  <!-- A server's default. chDB's is 2, with which a mutation of several parts stalls. -->
  <background_pool_size>16</background_pool_size>
</clickhouse>
XML
  export CLICKHOUSE_URL=clickhouse://default@127.0.0.1:$port/default
  export CLICKHOUSE_HTTP=http://127.0.0.1:$port/
  TZ=UTC "$repository/build/release/chdb_server" "$folder/config.xml" &>"$folder/log" &
  await $! "$folder/log" clickhouse 'SELECT 1'
}

# start_kafka PARTITIONS TOPIC...: starts a mock of a broker, and exports KAFKA_BROKER.
start_kafka() {
  local address=$scratch/kafka-$2
  build release mock_kafka
  "$repository/build/release/mock_kafka" "$@" >"$address" 2>"$address.log" &
  await $! "$address.log" test -s "$address"
  KAFKA_BROKER=$(<"$address")
  export KAFKA_BROKER
}

# Makes the ClickHouse table `exported` once, with $rows customers.
# shellcheck disable=SC2154 # bench/run sets rows.
fill_exported_table() {
  start_clickhouse
  [[ $(clickhouse "EXISTS exported") == 0 ]] || return 0
  say "Filling a table to export"
  clickhouse "CREATE TABLE exported ENGINE = MergeTree ORDER BY id AS
    SELECT toUInt32(number) AS id, concat('Name ', substring(hex(MD5(toString(id))), 1, 14)) AS name,
      concat(substring(hex(sipHash128(id)), 1, 10), '@example.com') AS email,
      if(id % 10 = 0, NULL, concat('+1-555-', toString(intHash32(id) % 10000000))) AS phone,
      toLowCardinality(['retail', 'smb', 'enterprise', 'public'][1 + id % 4]) AS segment,
      toDecimal64(intHash32(id) % 10000000, 2) / 100 AS credit,
      toDate('2010-01-01') + intHash32(id) % 5000 AS since, toUInt32(id * 7919 % $rows) AS address_id,
      toDateTime('2025-01-01 00:00:00') + id AS updated_at
    FROM numbers($rows)"
  clickhouse "OPTIMIZE TABLE exported FINAL"
}

# measure SERIES COMMAND...: adds the command's microseconds and peak kilobytes to a series.
measure() {
  local series=$scratch/$1 start=${EPOCHREALTIME//[.,]/}
  shift
  /usr/bin/time --format=%M --append --output="$series.memory" "$@" &>"$series.log" ||
    die "$* failed: $(cat "$series.log")"
  echo $((${EPOCHREALTIME//[.,]/} - start)) >>"$series.time"
}

median() { sort -n "$scratch/$1.time" | awk '{ times[NR] = $1 } END { print times[int((NR + 1) / 2)] }'; }

# report TITLE SERIES [BASELINE_SERIES]: adds a row to the table.
report() {
  LC_ALL=C awk -v title="$1" -v time="$(median "$2")" -v baseline="${3:+$(median "$3")}" '
    $1 > peak { peak = $1 }
    END {
      printf "| %s | %.3f s | %d MiB | ", title, time / 1e6, peak / 1024
      print baseline ? sprintf("%.3f s | %.1fx |", baseline / 1e6, baseline / time) : "| |"
    }' "$scratch/$2.memory" | tee --append "$scratch/table" >&2
}

print_table() {
  echo "| Case | dimsmith | Peak memory | Baseline | Speed-up |"
  echo "|---|--:|--:|--:|--:|"
  cat "$scratch/table"
  echo
  echo "Medians, on $(nproc) cores of$(grep -m 1 'model name' /proc/cpuinfo | cut -d: -f2)."
}
