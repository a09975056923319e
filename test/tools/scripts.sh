#!/usr/bin/env bash
# scripts/setup on mocks of Debian's tools, and scripts/lint on planted faults.
. "$(dirname "$0")/common.sh"

# Every package is installed but those in $ABSENT, and apt offers all but $UNOFFERED.
mock_debian() {
  cp -a "$SOURCE/scripts" .
  mkdir -p .toolchain/{llvm-19,llvm-22,cuda/include}
  touch .toolchain/cuda/include/cuda.h calls
  script .toolchain/cuda/bin/ptxas </dev/null
  script mocks/dpkg-query <<'END'
[[ " ${ABSENT-} " != *" ${*: -1} "* ]] && echo "<installed>"
END
  script mocks/apt-cache <<'END'
if [[ $2 == "${UNOFFERED-}" ]]; then echo "Candidate: (none)"; else echo "Candidate: 1.0"; fi
END
  script mocks/apt-get <<<"echo \"\$*\" >>'$PWD/calls'; [[ \$* != *download* ]]"
  script mocks/sudo <<<'exec "$@"'
  PATH=$PWD/mocks:$PATH
}

test_setup_does_nothing_when_all_is_there() {
  mock_debian
  expect 0 scripts/setup
  is calls ""
  is err ""
}

test_setup_installs_only_what_is_missing() {
  mock_debian
  expect 0 env ABSENT="cmake flang-22" UNOFFERED=flang-22 scripts/setup
  matches calls 'install -y --no-remove --no-install-recommends cmake$'
  has err "does not offer flang-22"
}

test_the_demo_gets_clang_19_where_there_is_no_22() {
  mock_debian
  expect 0 env ABSENT="clang-22 clang-19" UNOFFERED=clang-22 scripts/setup demo
  matches calls 'install .* clang-19$'
}

test_failed_download_leaves_no_toolchain() {
  mock_debian
  rmdir .toolchain/llvm-19
  expect 1 scripts/setup
  [[ ! -e .toolchain/llvm-19 ]] || fail "a later run would trust this folder"
}

test_lint_finds_planted_faults() {
  git init -q . 2>err
  mkdir scripts depgraph offload plugins
  cp "$SOURCE/scripts/lint" scripts
  cp "$SOURCE"/.clang-{format,tidy} .
  touch offload/inner.h depgraph/graph.h
  echo '#include "graph.h"' >offload/user.h
  expect 0 scripts/lint offload
  echo '#include "../offload/inner.h"' >plugins/wrong.h
  expect 1 scripts/lint plugins
  has out "includes ../offload/inner.h from offload/"

  mkdir offload/{map,sched,new} plugins/{common,cpu,cuda}
  touch offload/{map/plan.h,sched/issue.h} plugins/{common,cuda}/host.h
  echo '#include "map/plan.h"' >offload/sched/down.h
  echo '#include "common/host.h"' >plugins/cpu/down.h
  expect 0 scripts/lint offload plugins/cpu
  echo '#include "sched/issue.h"' >offload/map/up.h
  echo '#include "cuda/host.h"' >plugins/cpu/across.h
  touch offload/new/file.h
  expect 1 scripts/lint offload plugins/cpu
  has out "offload/map/up.h: includes sched/issue.h"
  has out "plugins/cpu/across.h: includes cuda/host.h"
  has out "offload/new has no place"

  mkdir test
  jq -n '[{directory: env.PWD, file: (env.PWD + "/test/bad.c"), command: "cc -c test/bad.c"}]' \
    >compile_commands.json
  printf 'int  f(int x) {\n  return x - x;\n}\n' >test/bad.c
  script test/bad <<<"rm \$1"
  expect 1 scripts/lint -p . test
  has err "Lint failed: shellcheck clang-format clang-tidy"
  has out misc-redundant-expression
}

run_tests
