# SPDX-License-Identifier: MIT
"""Waiting, cancelling, fences, reservations and threads."""
import errno
import os
import select
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import accelq
from rig import Test, held, network


class Waits(Test):
    def test_a_timeout_leaves_the_job_in_flight(self):
        job = self.net.job()
        with held():
            began = time.monotonic_ns()
            job.submit()
            for timeout in 0, -1, 0.05:
                with self.assertRaises(TimeoutError):
                    job.wait(timeout)
            self.assertGreaterEqual(time.monotonic_ns() - began, 50e6)
            self.assertFalse(job.done())
            for call in job.submit, job.read:
                with self.refused(accelq.Error, "in flight"):
                    call()
            with self.refused(ValueError, "timeout"):
                job.wait(float("nan"))
        job.wait(float("inf"))
        self.assertTrue(job.done())
        self.right(job.read())
        stats = job.stats
        times = [began, stats.submit_ns, stats.start_ns, began + 50e6,
                 stats.end_ns, time.monotonic_ns()]
        self.assertEqual(times, sorted(times))

    def test_waiting_jobs_are_cancelled_expired_and_ordered(self):
        model = accelq.Model(self.net.path, subgraph=0)
        queue = accelq.Queue(100, cores=1)
        ahead, cancelled, expired, late, early = (
            model.job(queue) for _ in range(5))
        with held():
            accelq.submit_all([ahead, cancelled])
            expired.submit(expiry_ns=time.monotonic_ns() + 1000000)
            late.submit(order=2)
            early.submit(order=1)
            cancelled.cancel()
            self.assertRaises(accelq.Cancelled, cancelled.wait)
            self.assertRaises(accelq.Expired, expired.wait)
            self.assertRaises(accelq.Timeout, accelq.wait_all,
                              [cancelled, late], 0.001)
        self.assertRaises(accelq.Expired, accelq.wait_all,
                          [ahead, expired, late, early, cancelled])
        self.assertLess(early.stats.start_ns, late.stats.start_ns)
        cancelled.set_queue(accelq.Queue(100, cores=2))
        cancelled.run()
        self.assertEqual((ahead.stats.core, cancelled.stats.core), (0, 1))

    def test_fences_chain_jobs(self):
        first, second = self.net.job(cores=1), self.net.job(cores=2)
        with held():
            fences = [first.submit_fenced()]
            fences.append(second.submit_fenced(fences))
            self.assertFalse(select.select(fences, [], [], 0.01)[0])
        self.assertTrue(select.select(fences[1:], [], [], 60)[0])
        accelq.wait_all([first, second], 0)
        self.assertGreaterEqual(second.stats.start_ns, first.stats.end_ns)
        self.right(second.read())
        for fence in fences:
            os.close(fence)

    def test_ctrl_c_ends_a_wait(self):
        """The timer's thread could not run if the wait held the GIL."""
        def interrupt():
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(
            signal.SIGINT, signal.default_int_handler))
        for subgraph in 0, None:
            model = accelq.Model(self.net.path, subgraph=subgraph)
            for send in interrupt, lambda: os.kill(os.getpid(), signal.SIGINT):
                with held(), self.assertRaises(KeyboardInterrupt):
                    began = time.monotonic()
                    threading.Timer(0.05, send).start()
                    model.run(np.zeros_like(self.net.input))
                # Only the watchdog would end the job, after 10 seconds.
                self.assertLess(time.monotonic() - began, 5)
                self.right(model.run(self.net.input))

    def test_runs_that_time_out_give_their_jobs_back(self):
        model = accelq.Model(self.net.path, subgraph=0, cores=1)
        with held():
            for _ in range(20):
                with self.assertRaises(accelq.Timeout):
                    model.run(self.net.input, timeout=0.001)
            with open("/proc/self/maps") as maps:
                self.assertLess(maps.read().count("dmabuf"), 20)
        self.right(model.run(self.net.input))


class Reservations(Test):
    def test_a_reservation_is_granted_and_counts_misses(self):
        model = accelq.Model(self.net.path, subgraph=0,
                             reservation=accelq.Reservation(10000, 5000))
        self.assertEqual(model.reservation[:2], (10000, 5000))
        self.assertGreater(model.reservation.budget_us, 0)
        self.assertIsNone(accelq.Model(self.net.path).reservation)
        job = model.job()
        job.announce(time.monotonic_ns() + 1000000)
        job.run()
        self.assertEqual(job.stats.misses, 0)
        time.sleep(0.01)
        with held():
            job.submit()
            time.sleep(0.01)
        job.wait()
        self.assertEqual((job.stats.missed, job.stats.misses), (1, 1))

    def test_one_that_does_not_fit_is_refused_until_room_is_made(self):
        def reserve():
            return accelq.Model(self.net.path, cores=1,
                                reservation=accelq.Reservation(10000, 0, 6000))

        with reserve(), self.assertRaises(accelq.Error) as caught:
            reserve()
        self.assertEqual(caught.exception.errno, errno.EBUSY)
        self.right(reserve().run(self.net.input))


class Threads(Test):
    def test_threads_share_a_model(self):
        net = network("chain")
        model = accelq.Model(net.path)
        inputs = [net.input, np.zeros_like(net.input), ~net.input]
        expected = [model.run(array)[0] for array in inputs]
        self.assertEqual(len({array.tobytes() for array in expected}), 3)
        with ThreadPoolExecutor(6) as pool:
            for i, (got,) in enumerate(pool.map(model.run, inputs * 20)):
                self.same(got, expected[i % 3])

    def test_another_thread_cancels_or_closes_a_job(self):
        for end, errors in (
                (accelq.Job.cancel, accelq.Cancelled),
                (accelq.Job.close, (accelq.Cancelled, ValueError))):
            ahead, job = self.net.job(cores=1), self.net.job(cores=1)
            with held(), self.assertRaises(errors):
                accelq.submit_all([ahead, job])
                threading.Timer(0.01, end, [job]).start()
                job.wait(5)
