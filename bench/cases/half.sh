# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Half of the customers change each night.

workload half -e 's/id % 200 = @night/id % 4 = @night/'
seed half "$rows"
shape half "50% changed"
