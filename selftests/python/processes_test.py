# SPDX-License-Identifier: MIT
"""multiprocessing, and the end of the interpreter."""
import errno
import multiprocessing
import os
import subprocess
import sys
import threading

import numpy as np

import accelq
from rig import Test, held

BUSY_AT_EXIT = """
import accelq, numpy, sys, threading, time
begun = threading.Event()
def slow(op, x):
    begun.set()
    time.sleep(0.1)
    return x
job = accelq.Model(sys.argv[1], operators={"fix2float": slow}).job().submit()
begun.wait()
"""


class Processes(Test):
    def in_child(self, function):
        child = multiprocessing.get_context("fork").Process(target=function,
                                                            daemon=True)
        child.start()
        child.join(60)
        self.assertEqual(child.exitcode, 0)

    def test_a_forked_child_uses_its_parents_model(self):
        os.chdir(os.path.dirname(self.net.path))
        model = accelq.Model(os.path.basename(self.net.path), priority=255)
        os.chdir("/")
        queue = accelq.Queue(100)
        model.run(self.net.input)

        def child():
            self.right(model.run(self.net.input))
            model.job(queue).run()

        self.in_child(child)
        self.right(model.run(self.net.input))

    def test_a_child_keeps_views_but_not_jobs(self):
        job, busy = self.net.job(), self.net.job()
        job.run()
        view = job.outputs[0].array

        def child():
            self.same(view, self.net.outputs[0])
            for call in busy.wait, busy.cancel, job.read:
                with self.refused(accelq.Error, "parent") as caught:
                    call()
                self.assertEqual(caught.exception.errno, errno.ECHILD)
            busy.close()

        with held():
            waiter = threading.Thread(target=busy.submit().wait)
            waiter.start()
            self.in_child(child)
        waiter.join()
        self.right(busy.read())

    def test_a_pool_is_sent_the_model(self):
        model = accelq.Model(self.net.path, device=accelq.Device(door="ioctl"))
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(1) as pool:
                zero, right = pool.map(
                    model.run, [np.zeros_like(self.net.input), self.net.input])
            self.right(right)
            self.assertEqual(right.names, model.outputs.names)

    def test_the_right_to_a_priority_is_checked(self):
        def child():
            device = accelq.Device()
            with open(self.net.path, "rb") as file:
                data = file.read()
            os.setuid(65534)
            with self.refused(PermissionError, "CAP_SYS_NICE"):
                accelq.Model(data, priority=255, device=device)

        self.in_child(child)

    def test_python_exits_while_an_operator_runs(self):
        ended = subprocess.run(
            [sys.executable, "-c", BUSY_AT_EXIT, self.net.path],
            capture_output=True, timeout=60)
        self.assertEqual((ended.returncode, ended.stderr), (0, b""))
