# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# Nights that begin without a cache, as in a new container.

workload cold
seed cold "$rows"
shape cold "A cold cache" rm -r cold/.dimsmith
