"""Threads, forks and exits. The cases that could hang or crash run in a process of their own."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from conftest import KERNEL, assert_same, noise, require

import pixkern as pk

PREAMBLE = """
import os, sys, threading
import numpy as np
import pixkern as pk
image = np.full((600, 900), 7, np.uint8)
def blurs(**options):
    return (pk.gaussian_blur(image, 3, **options) == 7).all()
def keep_filtering():
    while blurs():
        pass
"""


def run(script):
    command = [sys.executable, "-W", "ignore", "-c", PREAMBLE + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_other_threads_run_during_a_call():
    image, out = np.ones((2000, 2000), np.float32), np.zeros((2000, 2000), np.float32)
    kernel = pk.Kernel(noise(41, 41), "sum")
    worker = threading.Thread(target=pk.correlate, args=(image, kernel), kwargs={"out": out})
    worker.start()
    has_seen_it_half_done = False
    while worker.is_alive():
        # One read of both corners, with no switch of threads between them.
        first, last = out[:: len(out) - 1, 0].tolist()
        has_seen_it_half_done |= first != 0 and last == 0
    assert has_seen_it_half_done


def test_threads_share_a_kernel(device):
    images = [noise(700 + index, 1500) for index in range(16)]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda image: pk.correlate(image, KERNEL, device=device), images))
    for image, result in zip(images, results, strict=True):
        assert_same(result, pk.correlate(image, KERNEL))


def test_children_forked_while_another_thread_filters():
    script = """
threading.Thread(target=keep_filtering, daemon=True).start()
for _ in range(60):
    if (child := os.fork()) == 0:
        sys.exit(0 if blurs() and pk.thread_limit() == 1 else 1)
    assert os.waitpid(child, 0)[1] == 0
print("done")
"""
    assert run(script) == "done"


def test_a_child_is_told_that_cuda_stayed_behind(gpu):
    script = """
assert blurs(device="cuda")
if os.fork() == 0:
    try:
        blurs(device="cuda")
    except RuntimeError as error:
        print(blurs(), error)
    sys.exit()
assert os.wait()[1] == 0 and blurs(device="cuda")
"""
    assert run(script).startswith("True cuda:0 is not available: this process was forked")


def test_exiting_while_threads_filter():
    script = """
kernel = pk.Kernel([1])
def keep_converting():
    real, out = image.astype(float), np.empty(image.shape[::-1], np.float32).T
    while True:
        pk.correlate(real, kernel, out=out)
for work in (keep_filtering, keep_converting, keep_converting):
    threading.Thread(target=work, daemon=True).start()
print(blurs())
"""
    for _ in range(10):
        assert run(script) == "True"


def test_importing_loads_no_framework():
    assert run("print({'torch', 'cupy', 'jax', 'dask'} & set(sys.modules))") == "set()"


def test_jax_results_stay_on_their_device():
    require("jax")
    script = """
import jax
jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)
print(pk.box_blur(jax.device_put(image, jax.devices()[1]), 3).device.id)
"""
    assert run(script) == "1"


def test_the_thread_limit():
    assert run("pk.set_thread_limit(1); print(pk.thread_limit(), blurs())") == "1 True"
