# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# A fifth as many customers, each with 19 closed versions from before.

workload versions
seed versions $((rows / 5))
first_loads versions
for table in baseline d_customer; do
  sql dw_versions --execute="
    CREATE TABLE aged LIKE $table;
    INSERT INTO aged SELECT (seq - 1) * $((rows / 5)) + id, seq,
      IF(seq = 1, time_start, '2000-01-01' + INTERVAL seq YEAR),
      IF(seq = 20, time_end, '2001-01-01' + INTERVAL seq YEAR),
      id, name, email, phone, segment, credit + 20 - seq, since, street, city, zip, country, region
    FROM seq_1_to_20 STRAIGHT_JOIN $table;
    DROP TABLE $table; RENAME TABLE aged TO $table; ANALYZE TABLE $table" >/dev/null
done
time_nights versions "20 versions of each of $((rows / 5)) keys"
drop_workload versions
