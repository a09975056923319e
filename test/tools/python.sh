#!/usr/bin/env bash
# An offloading library in Python, through ctypes. The interpreter itself links no OpenMP runtime.
#   PYTHON     the interpreter
#   PROGRAMS   the folder of libfirst.so and libsecond.so
#   DRIVER     the folder of a driver model, if they need one
. "$(dirname "$0")/common.sh"
export OMP_TARGET_OFFLOAD=mandatory

# Runs the script on standard input, after these definitions. Its arguments are the launcher.
run_python() {
  {
    cat <<'END'
import _ctypes, ctypes, os, sys, threading

def load(name):
    return ctypes.CDLL(os.path.join(os.environ["PROGRAMS"], name))

def call(library, function, times):
    value = ctypes.c_uint(0)
    for _ in range(times):
        getattr(library, function)(ctypes.byref(value))
    library.await_calls()
    return value.value
END
    cat
  } >script.py
  expect 0 env LD_LIBRARY_PATH="$BUILD/lib:$DRIVER" "$@" timeout 60 "$PYTHON" script.py
  is err ""
}

runs_on_sluice() {
  run_python "$@" <<'END'
print(call(load("libfirst.so"), "count_call", 3), "libsluice.so" in open("/proc/self/maps").read())
END
  is out "123 True"
}

test_library_path() { runs_on_sluice env; }
test_launcher() { runs_on_sluice "$BUILD/bin/sluice" run --; }

test_threads() {
  run_python <<'END'
second, results = load("libsecond.so"), []
threads = [threading.Thread(target=lambda: results.append(call(second, "append_key", 3)))
           for _ in range(20)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(results.count(777))
END
  is out 20
}

# Each time it is the last offloading library that goes.
test_reloading_leaves_no_thread_or_descriptor() {
  run_python <<'END'
import time

def own_threads():
    names = []
    for task in os.listdir("/proc/self/task"):
        try:
            names.append(open(f"/proc/self/task/{task}/comm").read())
        except OSError:
            pass
    return sum(name.startswith("sluice") for name in names)

def cycle():
    first = load("libfirst.so")
    assert call(first, "count_call", 2) == 12
    _ctypes.dlclose(first._handle)
    return len(os.listdir("/proc/self/fd"))

descriptors = {cycle() for _ in range(20)}
for _ in range(2000):
    if own_threads():
        time.sleep(0.001)
# A driver model keeps a file for each image.
print(own_threads(), len(descriptors) == 1 or bool(os.environ["DRIVER"]))
END
  is out "0 True"
}

test_exit_covers_pending_tasks() {
  head -c 4 /dev/zero >value
  run_python <<'END'
libc = ctypes.CDLL(None)
libc.mmap.restype = ctypes.c_void_p
value = ctypes.c_void_p(libc.mmap(None, 4, 3, 1, os.open("value", os.O_RDWR), 0))
first = load("libfirst.so")
for _ in range(3):
    first.count_call(value)
END
  expect 0 od -An -tu4 value
  matches out '^ *123$'
}

run_tests
