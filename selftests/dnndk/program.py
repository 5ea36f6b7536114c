# SPDX-License-Identifier: MIT
"""Uses libn2cube as DNNDK's Python package does.

Usage: program.py INPUT OUTPUT NAME...
Each NAME is a function of the header, which that package may look up.
"""
import ctypes
import sys

lib = ctypes.cdll.LoadLibrary("libn2cube.so")
for name in sys.argv[3:]:
    getattr(lib, "pyc_" + name)
utils = ctypes.cdll.LoadLibrary("libdputils.so")
for name in ("loadMean", "pyc_dpuSetInputData", "paraCheck",
             "inputMeanValueCheck"):
    getattr(utils, name)

given, wanted = (open(path, "rb").read() for path in sys.argv[1:3])
lib.pyc_dpuLoadKernel.restype = ctypes.POINTER(ctypes.c_void_p)
lib.pyc_dpuCreateTask.restype = ctypes.POINTER(ctypes.c_void_p)
lib.pyc_dpuOpen()
task = lib.pyc_dpuCreateTask(lib.pyc_dpuLoadKernel(b"net_0"), 0)
lib.pyc_dpuSetInputTensorInHWCInt8(task, b"Layer0", given, len(given), 0)
lib.pyc_dpuRunTask(task)
got = ctypes.create_string_buffer(len(wanted))
lib.pyc_dpuGetOutputTensorInHWCInt8(task, b"Concat", got, len(wanted), 0)
sys.exit(got.raw != wanted)
