# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The nights of the case `dimension`, with ten times the customers.

workload large
seed large $((rows * 10))
first_loads large
time_nights large "A night, 1% changed, $((rows * 10)) rows"
