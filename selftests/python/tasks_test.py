# SPDX-License-Identifier: MIT
"""Jobs under asyncio."""
import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import accelq
from rig import Test, held


def run(coroutine):
    return asyncio.run(asyncio.wait_for(coroutine, 60))


class Tasks(Test):
    def test_the_loop_goes_on_while_a_job_is_awaited(self):
        async def main(job):
            with held():
                tasks = [asyncio.ensure_future(job) for _ in range(3)]
                job.submit()
                await asyncio.sleep(0.01)
                self.assertFalse(any(task.done() for task in tasks))
                tasks.pop().cancel()
            await asyncio.gather(*tasks)
            await job

        for subgraph in 0, None:
            job = accelq.Model(self.net.path, subgraph=subgraph).job()
            job.write(self.net.input)
            run(main(job))
            self.right(job.read())

    def test_a_failure_is_raised(self):
        async def main():
            with self.assertRaises(accelq.Expired):
                await self.net.job().submit(expiry_ns=0)

        run(main())

    def test_an_end_that_a_thread_took_still_wakes_the_task(self):
        async def main(job):
            with held():
                task = asyncio.ensure_future(job.submit())
                await asyncio.sleep(0.001)
            job.wait()
            await task

        job = self.net.job()
        run(main(job))
        self.right(job.read())

    def test_many_runs_share_a_few_jobs(self):
        model = accelq.Model(self.net.path)

        async def main():
            return await asyncio.gather(*(model.run_async(self.net.input)
                                          for _ in range(50)))

        for outputs in run(main()) + run(main()):
            self.right(outputs)
        with open("/proc/self/maps") as maps:
            self.assertLess(maps.read().count("dmabuf"), 50)

    def test_a_cancelled_task_cancels_its_run(self):
        seen = []
        model = accelq.Model(self.net.path, cores=1, operators={
            "fix2float": lambda op, x: seen.append(x) or x})

        async def main():
            with held(), self.assertRaises(asyncio.TimeoutError):
                await asyncio.wait_for(
                    model.run_async(np.zeros_like(self.net.input)), 0.01)
            await model.run_async(self.net.input)
            await asyncio.sleep(0.01)

        run(main())
        self.assertEqual(len(seen), 1)
        self.same(seen[0], self.net.outputs[0])

    def test_each_thread_has_its_own_loop(self):
        model = accelq.Model(self.net.path, subgraph=0)
        together = threading.Barrier(3)

        async def main():
            together.wait()
            for _ in range(20):
                self.right(await model.run_async(self.net.input))

        with ThreadPoolExecutor(3) as pool:
            list(pool.map(run, [main() for _ in range(3)]))
