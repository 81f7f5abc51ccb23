# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Nights on which nothing changes.

workload still -e 's/id % 200 = @night/FALSE/'
seed still "$rows"
shape still "Nothing changed"
