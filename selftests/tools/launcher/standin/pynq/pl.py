# SPDX-License-Identifier: MIT
from .pl_server.global_state import clear_global_state


def reset():
    clear_global_state()
