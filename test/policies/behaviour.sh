#!/usr/bin/env bash
# Each policy does what it says, and a wrong one gets a message.
# shellcheck source=test/policies/common.sh
source "$(dirname "$0")/common.sh"
export SLUICE_STREAMS=4

kernels_by_stream='of("kernel") | group_by(.tid) | map(length)'
edge_classes='edges | map(.name) | tally'

record chain chain
expect "chain keeps a chain on one stream" "$(ask "$kernels_by_stream")" '\[12\]'
expect "chain uses device edges" "$(ask "$edge_classes")" device:11
record chain independent
expect "chain spreads independent work" "$(ask "$kernels_by_stream | length")" '[234]'

record round-robin chain
expect "round-robin takes turns" "$(ask "$kernels_by_stream")" '\[3,3,3,3\]'
expect "round-robin keeps the order" "$(ask 'of("kernel") | overlaps')" 0

record host-wait chain
expect "host-wait uses host edges" "$(ask "$edge_classes")" host:11
expect "host-wait delays successors" "$(ask 'waits("host_edge") | length > 0')" true
edges_of() {
  SLUICE_POLICY=$1 SLUICE_STATS=1 scenario far_ahead 2>&1 | grep -oE '[0-9]+ device edges'
}
expect "the filter makes no device edge under host-wait" "$(edges_of host-wait)" '0 device edges'
expect "it does under chain" "$(edges_of chain)" '[1-9][0-9]* device edges'

record serial independent
expect "serial runs one kernel at a time" "$(ask 'of("kernel") | [length, overlaps]')" '\[12,0\]'
expect "serial keeps the program's order" \
  "$(ask 'of("kernel") | sort_by(.ts) | map(.args.op) | . == sort')" true
record serial blocking_between
expect "serial covers threads and blocking constructs" \
  "$(ask 'of("kernel") | [length, overlaps]')" '\[16,0\]'

# On one stream, kernels start in the order in which they were issued. A round that the machine
# interrupts may be split into two batches.
usual_order() {
  SLUICE_STREAMS=1 SLUICE_POLICY=$1 scenario long_kernel_last | sort | uniq -c | sort -rn |
    awk 'NR == 1 { print $2 }'
}
expect "chain issues in the program's order" "$(usual_order chain)" 1234
expect "critical-path learns to start the long kernel first" "$(usual_order critical-path)" 2341
expect "the example issues the short kernels first" "$(usual_order "$HERE/two_streams.so")" 1234
record critical-path independent
expect "critical-path spreads independent work" "$(ask "$kernels_by_stream | length")" '[234]'
record critical-path chain
expect "critical-path keeps a chain on one stream" "$(ask "$kernels_by_stream")" '\[12\]'
record "$HERE/two_streams.so" independent
expect "the example uses two streams" \
  "$(ask "[.[0].args.policy, ($kernels_by_stream | length)]")" '\["two-streams",2\]'

misses() {
  SLUICE_STREAMS=${3:-1} SLUICE_POLICY=$1 SLUICE_SEED=$2 scenario lacks_depend 40
}
expect "chain hides a missing depend" "$(misses chain 0)" '\.+ 0'
for seed in 0 1 2; do
  expect "chaos exposes it with seed $seed" "$(misses chaos "$seed" 4)" '[.x]+ [234][0-9]'
done
# A thread that is kept from its processor can outlast the gathering, hence the second try.
repeats() {
  [[ $(misses chaos 5) == "$(misses chaos 5)" ]] && echo yes
}
expect "a seed repeats its order" "$(repeats || repeats || repeats)" yes
expect "another seed gives another" "$([[ $(misses chaos 5) != "$(misses chaos 6)" ]] && echo yes)" yes
late() {
  for _ in 1 2 3; do SLUICE_POLICY=$1 scenario lacks_taskwait; done | sort | tail -1
}
expect "chaos exposes a missing taskwait" "$(late chaos)" 1
record chaos chain
expect "chaos keeps declared dependences" "$(ask 'of("kernel") | [length, overlaps,
  (sort_by(.ts) | map(.args.op) | . == sort), (group_by(.tid) | length > 1)]')" '\[12,0,true,true\]'

record "$HERE/unruly.so" independent
expect "answers out of range stay within the streams" \
  "$(ask "[.[0].args.policy, ($kernels_by_stream | length <= 4, add)]")" '\["unnamed",true,12\]'

for spelling in ' Round-Robin ' ROUND_ROBIN 'round robin' $'round-robin\r'; do
  record "$spelling" chain 1
  expect "'$spelling' is a name" "$(ask '.[0].args.policy')" round-robin
done
cp "$HERE/two_streams.so" mine.so
record mine.so chain 1
expect "a file in the current folder is a path" "$(ask '.[0].args.policy')" two-streams

refusal() {
  SLUICE_POLICY=$1 complaint scenario chain 1
}
expect "a wrong name lists the right ones" "$(refusal fastest)" \
  ".*'fastest'.*chain, round-robin, critical-path, host-wait, serial, chaos.*status 1"
expect "a missing file is named" "$(refusal ./absent.so)" '.*absent.so.*No such file.*status 1'
expect "another library is no policy" "$(refusal "$LIBRARIES/libomp.so.5")" \
  '.*does not define sluice_policy_table.*status 1'
expect "another version gives both numbers" "$(refusal "$HERE/future.so")" \
  '.*interface 77.*interface 1;.*status 1'
expect "a misspelt variable gets a suggestion" "$(SLUICE_POLCY=serial complaint scenario chain 1)" \
  '.*did you mean SLUICE_POLICY.*status 0'
finish
