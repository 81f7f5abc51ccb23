# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# 100 columns, of a fifth as many customers.

columns=()
for ((i = 0; i < 88; i += 4)); do
  columns+=("x$i" INT "CRC32(id + $i) % 1000000" "x$((i + 1))" 'VARCHAR(20)' "LEFT(MD5(id + $i), 10)")
  columns+=("x$((i + 2))" 'DECIMAL(12, 2)' "credit + $i" "x$((i + 3))" DATE "since + INTERVAL $i DAY")
done
more_columns wide $((rows / 5)) "${columns[@]}"
shape wide "100 columns, $((rows / 5)) rows"
