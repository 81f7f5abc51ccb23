# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The case `large` once more, in less memory than its rows take: a first load, and a night.

run_case large
sql --execute='DROP TABLE dw_large.baseline, dw_large.d_customer'
rm -r large/.dimsmith
measure spill_first dimsmith -C large load --memory-limit 1GB
sql --init-command='SET @night = 4' <large/sql/night.sql
measure spill dimsmith -C large load --memory-limit 1GB
grep -q " $((rows / 10)) versioned" spill.log || die "the night went wrong: $(cat spill.log)"
report "First load of $((rows * 10)) rows, \`--memory-limit 1GB\`, one run" spill_first
report "A night of those, \`--memory-limit 1GB\`, one run" spill
