# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The reference workload in bench/customers, and variants of it. Each lives in a folder and in
# databases of its own name.

# use_client FOLDER COMMAND...: until the next nights end, that command runs the SQL of that folder.
use_client() { dialect=$1 client=("${@:2}"); }
use_client sql "${mariadb_client[@]}"

# workload NAME [SED_OPTION...]: a copy with those edits.
workload() {
  cp -r "$repository/bench/customers" "$1"
  sed -i -E "${@:2}" -e "s/\b(crm|dw)\b/\1_$1/g" "$1"/*.xml "$1"/{sql,transforms}/*
}

# seed NAME ROWS
seed() {
  start_mariadb
  say "Seeding $2 customers for '$1'"
  sql --init-command="SET @rows = $2" <"$1/sql/seed.sql" >/dev/null
}

first_loads() {
  "${client[@]}" <"$1/$dialect/baseline_first.sql" >/dev/null
  dimsmith -C "$1" load --quiet >/dev/null
}

# time_nights NAME TITLE [COMMAND...]: three nights, each after that command.
time_nights() {
  local night differences
  for night in 1 2 3; do
    say "$2: night $night of 3"
    sed "s/@night/$night/g" "$1/$dialect/night.sql" | "${client[@]}"
    "${@:3}"
    sleep 1 # Load times are whole seconds, and each night needs its own.
    measure "$1_by_hand" "${client[@]}" <"$1/$dialect/baseline_night.sql"
    measure "$1" dimsmith -C "$1" load
  done
  differences=$("${client[@]}" <"$1/$dialect/differences.sql" | paste -sd+)
  ((differences == 0)) || die "$2: the two tables hold different versions"
  report "$2" "$1" "$1_by_hand"
  use_client sql "${mariadb_client[@]}"
}

drop_workload() { sql --execute="DROP DATABASE crm_$1; DROP DATABASE dw_$1"; }

# shape NAME TITLE [COMMAND...]: the first loads and the nights of a seeded workload.
shape() {
  first_loads "$1"
  time_nights "$@"
  drop_workload "$1"
}

# more_columns NAME ROWS [COLUMN TYPE VALUE]...: a seeded workload whose customers have those too.
more_columns() {
  local name=$1 count=$2 list='' definitions='' same='' added='' values=''
  for ((i = 3; i < $#; i += 3)); do
    local column=${*:i:1} type=${*:i+1:1}
    list+=", $column" definitions+="$column $type, " same+=" AND d.$column <=> s.$column"
    added+=", ADD $column $type" values+=", $column = ${*:i+2:1}"
  done
  workload "$name" -e "s/k\.region|zip, country, region/&$list/" -e "s/s\.region/&$same/" \
    -e "s/KEY \(id, time_end\)/$definitions&/"
  seed "$name" "$count"
  sql --execute="ALTER TABLE crm_$name.customer ${added#,}; UPDATE crm_$name.customer SET ${values#,};
    OPTIMIZE TABLE crm_$name.customer" >/dev/null
}

# move_sources NAME URL: gives another database the rows of the case `seed`.
move_sources() {
  local table
  run_case seed
  "${client[@]}" <"$1/$dialect/schema.sql"
  for table in country address customer; do
    dimsmith export --quiet --on "$MARIADB_URL/crm" "SELECT * FROM $table ORDER BY id" "$1/rows.parquet"
    dimsmith import --quiet --on "$2" $table "$1/rows.parquet"
  done >/dev/null
}
