"""A running kernel holds neither the GIL nor Ctrl-C."""

import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from kernels import mapping, shader

# Says that it has begun, and spins until it is told to end.
SPIN = shader(
    "layout(binding = 0) buffer F { uint flags[2]; };",
    "atomicExchange(flags[0], 1); while (atomicAdd(flags[1], 0) == 0) {}",
)


def once_begun(flags, action):
    def wait():
        while not flags[0]:
            pass
        action()

    thread = threading.Thread(target=wait, daemon=True)
    thread.start()
    return thread


@pytest.mark.parametrize("engine", ["jit", "interp"])
def test_python_runs_beside_a_kernel_and_in_the_same_memory(engine):
    flags = np.zeros(2, np.uint32)
    thread = once_begun(flags, lambda: flags.fill(1))
    SPIN.run(1, flags, engine=engine, timeout=120)
    thread.join()
    assert flags.tolist() == [1, 1]


def test_ctrl_c_stops_an_endless_kernel_and_the_next_call_works(launch):
    kernel = shader(
        "layout(binding = 0) buffer F { uint flags[2]; };",
        "atomicExchange(flags[0], 1); for (uint n = flags[1]; n != 1; n += 2) flags[1] = n;",
    )
    flags = np.zeros(2, np.uint32)
    once_begun(flags, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        launch(kernel, 1, flags, timeout=120)
    flags[:] = [0, 1]
    launch(kernel, 1, flags)
    assert flags.tolist() == [1, 1]


def test_a_timeout_stops_it_too():
    with pytest.raises(TimeoutError):
        SPIN.run(1, np.zeros(2, np.uint32), timeout=0.1)


def test_a_call_does_not_wait_for_another_threads_kernel():
    flags, x = np.zeros(2, np.uint32), np.zeros(64, np.int32)

    def run_another():
        mapping("int", "int", "x[i] + 1").run(64, x, x)
        flags.fill(1)

    once_begun(flags, run_another)
    SPIN.run(64, flags, timeout=120)
    assert x.all()


def test_printf_goes_to_pythons_standard_output(launch, capsys):
    launch(shader("", 'for (int n = 0; n < 200; n++) debugPrintfEXT("n = %d", n);'), 1)
    assert capsys.readouterr().out.splitlines() == [f"n = {n}" for n in range(200)]


def test_threads_share_a_kernel():
    kernel = mapping("int", "int", "3 * x[i]")

    def triple(value):
        y = np.zeros(256, np.int32)
        kernel(256, np.full(256, value, np.int32), y)
        return set(y.tolist())

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(triple, range(64))) == [{3 * value} for value in range(64)]


def test_a_forked_process_runs_its_parents_kernel():
    script = """
import os, numpy as np, kernels
kernel, x = kernels.mapping("int", "int", "x[i] + 1"), np.zeros(64, np.int32)
kernel(64, x, x)
if os.fork() == 0:
    kernel(64, x, x)
    os._exit(int(x.min()))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    command, here = [sys.executable, "-c", script], os.path.dirname(__file__)
    assert subprocess.check_output(command, cwd=here, text=True, timeout=120) == "2\n"
