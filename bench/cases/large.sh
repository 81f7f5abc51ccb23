# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# The nights of the case `dimension`, with ten times the customers.

workload large
seed large $((rows * 10))
shape large "A night, 1% changed, $((rows * 10)) rows"
