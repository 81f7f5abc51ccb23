# shellcheck shell=bash disable=SC2154 # bench/run sets the variables.
# A key of two strings.

workload composite -e 's/key="id"/key="segment,name"/' -e 's/KEY \(id, /KEY (segment, name, /' \
  -e 's/ON d\.id = s\.id/ON d.segment = s.segment AND d.name = s.name/'
seed composite "$rows"
shape composite "A key of two strings"
