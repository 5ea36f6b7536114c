# SPDX-License-Identifier: MIT
"""Has accelq_pynq patch PYNQ's modules as they are imported.

Every Python under accelq runs this, so it imports nothing that is not loaded.
"""
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Optional, Sequence

FOLDER = os.path.dirname(__file__)
WATCHED = ("pynq.overlay", "pynq.pl", "pynq.pl_server.embedded_device")


class Finder:
    def find_spec(self, name: str, path: "Optional[Sequence[str]]",
                  target: "Optional[ModuleType]" = None
                  ) -> "Optional[ModuleSpec]":
        if name not in WATCHED:
            return None

        sys.path.append(FOLDER)
        try:
            import accelq_pynq
        finally:
            sys.path.remove(FOLDER)

        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            # Old copies of six add a finder that lacks it.
            if not hasattr(finder, "find_spec"):
                continue
            spec = finder.find_spec(name, path, target)
            if spec:
                return accelq_pynq.patched(spec)
        return None


sys.meta_path.insert(0, Finder())
