# SPDX-License-Identifier: MIT
"""Every Python imports this at its start, from the PYTHONPATH of accelq run.

That includes Python 2, hence no functions to annotate.
"""
import os
import sys

if sys.version_info >= (3, 6):
    __import__("accelq_hook")

# Leave sys.path as it was, and run the module that this one hides.
sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError as error:
    if getattr(error, "name", __name__) != __name__:
        raise
finally:
    sys.modules.setdefault(__name__, this)
