# SPDX-License-Identifier: MIT
"""python3 /usr/libexec/accelq/python [TEST...]: runs the tests, as TAP.

A TEST is a name such as jobs_test or jobs_test.Waits.test_timeout.
"""
import os
import sys
import unittest


class Tap(unittest.TestResult):
    def startTest(self, test):
        super().startTest(test)
        self.failures, self.errors, self.skipped = [], [], []

    def stopTest(self, test):
        problems = self.failures + self.errors
        for case, trace in problems:
            print(*(f"# {line}" for line in f"{case}\n{trace}".splitlines()),
                  sep="\n")
        skip = "".join(f" # SKIP {why}" for _, why in self.skipped)
        print(f"{'not ok' if problems else 'ok'} {self.testsRun} {test.id()}"
              + skip, flush=True)
        failed.extend(problems)


failed = []
loader = unittest.defaultTestLoader
suite = (loader.loadTestsFromNames(sys.argv[1:]) if sys.argv[1:]
         else loader.discover(os.path.dirname(__file__), "*_test.py"))
print(f"1..{suite.countTestCases()}", flush=True)
suite.run(Tap())
sys.exit(bool(failed))
