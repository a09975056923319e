#!/usr/bin/env bash
# The trace's file survives odd names, long runs, other processes, failures and SIGKILL.
# shellcheck source=test/policies/common.sh
source "$(dirname "$0")/common.sh"

scenario chain 1
expect "no file unless asked" "$(ls)" ''

record chain odd_name 1 $'"\\\n\xff'
expect "the file is UTF-8" "$(complaint iconv -f UTF-8 -t UTF-8 trace.json)" 'status 0'
expect "an odd file name stays text" "$(ask 'of("create")[1].args
  | [.file == "a\"b\\c;d\n<e>\ufffd\u00e9\ufffd\ufffd\ufffd.c", .line]')" '\[true,7\]'
expect "so does the command" "$(ask '.[0].args.command | endswith(" \"\\\n\ufffd")')" true

record chain forks
expect "a child of a fork leaves the file alone" \
  "$(ask '[(of("kernel") | length), .[-1].name]')" '\[24,"sluice_end"\]'

SLUICE_TRACE=trace.json "${on_sluice[@]}" stays 20 &
staying=$!
for _ in $(seq 400); do
  [[ $(grep -c '"ph":"f"' trace.json) == 19 ]] && break
  sleep 0.05
done
record chain chain 1
expect "a second process takes a file of its own" "$(echo trace.json.*)" 'trace.json.[0-9]+'
kill -KILL "$staying"
wait "$staying" 2>/dev/null || true
echo '{}]' >>trace.json
expect "a killed program's trace is readable" \
  "$(ask '[(of("kernel"), edges, map(select(.name == "sluice_end"))) | length]')" '\[20,19,0\]'

# The reader of the pipe is slower than the program, which must then wait and not pile up events.
peak_kib() {
  SLUICE_TRACE=/dev/fd/3 scenario many "$1" 3>&1 >peak | grep -c '"ph":"f"' >edges
  cat peak
}
shorter=$(peak_kib 200000)
longer=$(peak_kib 1000000)
expect "a long trace has every edge" "$(cat edges)" $((1000000 - 64))
expect "and takes no more memory ($shorter, then $longer KiB)" $((longer < shorter + 12000)) 1

expect "a folder that does not exist" "$(SLUICE_TRACE=absent/t.json complaint scenario chain 1)" \
  '.*cannot write the trace to absent/t.json: No such file.*status 1'
expect "a full disk does not stop the program" \
  "$(SLUICE_TRACE=/dev/full complaint scenario many 100000)" \
  'sluice: the trace in /dev/full ends early: No space left on device.status 0'
finish
