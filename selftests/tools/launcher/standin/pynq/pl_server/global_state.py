# SPDX-License-Identifier: MIT
from pathlib import Path

STATE_DIR = "."
RECORD = Path("global_pl_state_.json")


def bitstream_hash(name):
    return Path(name).read_bytes().hex()


def initial_global_state_file_boot_check():
    pass


def clear_global_state():
    RECORD.unlink()
