# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# A fifth as many customers, each with 2 kB of notes.

more_columns long $((rows / 5)) notes TEXT "REPEAT(SHA2(id, 512), 16)"
shape long "Strings of 2 kB, $((rows / 5)) rows"
