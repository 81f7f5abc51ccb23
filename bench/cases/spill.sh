# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Ten times the customers, in less memory than its rows take: a first load, and a night.

workload spill
seed spill $((rows * 10))
measure spill_first dimsmith -C spill load --memory-limit 1GB
sql --init-command='SET @night = 4' <spill/sql/night.sql
measure spill dimsmith -C spill load --memory-limit 1GB
grep -q " $((rows / 10)) versioned" spill.log || die "the night went wrong: $(cat spill.log)"
report "First load of $((rows * 10)) rows, \`--memory-limit 1GB\`, one run" spill_first
report "A night of those, \`--memory-limit 1GB\`, one run" spill
drop_workload spill
