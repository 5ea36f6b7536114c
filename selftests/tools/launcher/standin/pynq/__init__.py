# SPDX-License-Identifier: MIT
"""The names that the guard relies on in PYNQ 3, called in the same order."""
from . import pl
from .overlay import Bitstream, Overlay

__all__ = ["Bitstream", "Overlay", "pl"]
