# SPDX-License-Identifier: MIT
"""Python imports this at its start, as "accelq run" puts it on PYTHONPATH."""
import sys

import accelq_hook


def step_aside() -> None:
    """Leave sys.path as it was, and run the module that this one hides."""
    sys.path[:] = [path for path in sys.path if path != accelq_hook.FOLDER]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


step_aside()
