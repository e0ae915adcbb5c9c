"""bfly is a good guest in the interpreter: at import, across a fork, and at exit."""

import pytest
from systems import run_script


def test_importing_loads_no_framework():
    script = "import sys, bfly; bfly.det([[1]]); print({'torch', 'jax', 'cupy'} & set(sys.modules))"
    assert run_script(script) == "set()"


def test_importing_starts_no_thread():
    script = """
        import os, numpy
        before = len(os.listdir("/proc/self/task"))
        import bfly
        print(len(os.listdir("/proc/self/task")) - before)
    """
    assert run_script(script) == "0"


def test_a_forked_pool_gives_the_same_answers():
    script = """
        import os
        os.environ["OMP_NUM_THREADS"] = "2"
        import multiprocessing, numpy as np, bfly
        a = np.random.default_rng(1).standard_normal((4000, 16, 16)) + 16 * np.eye(16)
        expected = bfly.inv(a)  # on both threads
        with multiprocessing.get_context("fork").Pool(2) as pool:
            answers = pool.map_async(bfly.inv, [a, a]).get(timeout=60)
        print(all(np.array_equal(x, expected) for x in answers))
    """
    assert run_script(script) == "True"


@pytest.mark.parametrize(("n", "count"), [(2, 1), (16, 500), (400, 2)])
def test_python_exits_while_daemon_threads_solve(n, count):
    script = """
        import sys, threading, time, numpy as np, bfly
        n, count = map(int, sys.argv[1:])
        a, begun = np.eye(n) * np.ones((count, 1, 1)), threading.Barrier(4)

        def work():
            bfly.solve(a, a)
            begun.wait()
            while True:
                bfly.factor(a).solve(bfly.solve(a, a))

        class SlowToGo:  # gives the threads time to come back for the GIL
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        sys.slow = SlowToGo()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        begun.wait()
        time.sleep(0.05)
        print("done")
    """
    assert run_script(script, str(n), str(count)) == "done"
