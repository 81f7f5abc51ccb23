# shellcheck shell=bash
# What a command costs when there is little to do.

for round in 1 2 3; do
  measure help dimsmith --help
  dimsmith init --quiet "sample$round" >/dev/null
  measure sample dimsmith -C "sample$round" run
done

report "\`run\` of the example project" sample
report "\`--help\`" help
