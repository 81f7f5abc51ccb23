# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The nights of the case `dimension`, with `incremental` on customers and addresses.

cp -r "$repository/bench/customers" incremental
sed -i -E 's/table="(customer|address)"/& incremental="updated_at"/' incremental/transforms/customers.xml
# In databases of its own, so that other cases find theirs as they left them.
sed -i -E 's/\b(crm|dw)\b/\1_incremental/g' incremental/{*.xml,sql/*.sql,transforms/*.xml}
start_mariadb
say "Filling the sources and both dimensions"
sql --init-command="SET @rows = $rows" <incremental/sql/seed.sql >/dev/null
sql <incremental/sql/baseline_first.sql
dimsmith -C incremental load >/dev/null

# A day's edits are spread over that day, so a night's lookback meets only the last hour of the one before.
edit_day() {
  sed "s/NOW()/CURDATE() - INTERVAL 10 - @night DAY + INTERVAL CRC32(id) % 86400 SECOND/" \
    incremental/sql/night.sql | sql --init-command="SET @night = $1"
  sleep 1 # Load times are whole seconds, and each night needs its own.
}

for night in 1 2 3; do
  say "Incremental night $night of 3"
  edit_day $night
  measure incremental_by_hand "${mariadb_client[@]}" <incremental/sql/baseline_night.sql
  measure incremental dimsmith -C incremental load
done

differences=$(sql <incremental/sql/differences.sql)
((differences == 0)) || die "the two tables of dw_incremental hold different versions"

# The hand-written SQL does not look for deleted keys, so these nights are checked by themselves.
for night in 4 5 6; do
  say "Incremental night with deletes $((night - 3)) of 3"
  sql --execute="DELETE FROM crm_incremental.customer WHERE id % 50000 = 100 + $night"
  edit_day $night
  measure incremental_deletes dimsmith -C incremental load
done

sql --execute="SELECT COUNT(*), SUM(credit), SUM(CRC32(street)) FROM dw_incremental.customer_now UNION
  SELECT COUNT(*), SUM(credit), SUM(CRC32(street)) FROM dw_incremental.d_customer WHERE time_end > '2199-01-01'" >incremental/sums
(($(wc -l <incremental/sums) == 1)) || die "dw_incremental.d_customer differs from its sources: $(cat incremental/sums)"

report "A night, 1% changed, with \`incremental\`" incremental incremental_by_hand
report "The same, and 1 customer in 50,000 deleted" incremental_deletes incremental_by_hand
