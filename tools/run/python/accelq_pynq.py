# SPDX-License-Identifier: MIT
"""Keeps PYNQ from reprogramming the FPGA under accelq.

PYNQ's download sets the fabric's clocks, programs the FPGA, gives the xclbin
to zocl, and reapplies the design's device-tree overlay. While accelq is bound,
a download of the loaded design does none of that, and any other is refused.
"""
import fcntl
import functools
import glob
import importlib
import json
import os
import sys
from importlib.abc import Loader
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, List, Optional

DEVICES = Path("/sys/class/misc")
DEVICE_TREE = Path("/sys/firmware/devicetree/base")
FIRMWARE = Path("/lib/firmware")
EMBEDDED = "pynq.pl_server.embedded_device"
NAMED = "ACCELQ_BITSTREAM"
RECORDS = ("global_pl_state_.json", "global_pl_state.json")  # 3.1, 3.0

# What PYNQ's record said when this program had it cleared, as by PL.reset().
cleared_hash: Optional[str] = None


class DesignInUse(RuntimeError):
    """A download would replace the design that accelq is driving."""


def bound_devices() -> List[Path]:
    return sorted(DEVICES.glob("accelq[0-9]*"))


def pynq_state() -> Optional[ModuleType]:
    """The module that keeps PYNQ's record of its last download, from 3.0."""
    try:
        return importlib.import_module("pynq.pl_server.global_state")
    except ModuleNotFoundError:
        return None


def recorded_hash() -> Optional[str]:
    state = pynq_state()
    if not state:
        return None
    try:
        state.initial_global_state_file_boot_check()
        # Loading the record as PYNQ does would hash the file anew, and that
        # may have been replaced since its download.
        for name in RECORDS:
            record = Path(state.STATE_DIR, name)
            if record.exists():
                return str(json.loads(record.read_text())["bitfile_hash"])
    except (OSError, ValueError, KeyError):
        return None
    return cleared_hash


def tree_bitstreams() -> List[Path]:
    """The files that the device tree may mean, after xmutil or fpgautil."""
    found: List[Path] = []
    for entry in DEVICE_TREE.glob("fpga*/firmware-name"):
        name = os.fsdecode(entry.read_bytes().rstrip(b"\0")).lstrip("/")
        if name:
            for folder in ("", "xilinx/*/"):
                found += FIRMWARE.glob(folder + glob.escape(name))
    return found


def brought_device(bitstream: Path, device: Path) -> bool:
    """Whether the overlay that goes with a bitstream has accelq's node."""
    node = os.fsencode((device / "device/of_node").resolve().name) + b"\0"
    return bitstream.parent != FIRMWARE and any(
        node in dtbo.read_bytes() for dtbo in bitstream.parent.glob("*.dtbo"))


def is_loaded(path: str, parser: Any, device: Path) -> bool:
    """The FPGA cannot be asked, so this goes by who programmed it."""
    named = os.environ.get(NAMED)
    candidates = [Path(named)] if named else tree_bitstreams()
    payload = getattr(parser, "bin_data", None)
    for candidate in candidates:
        data = candidate.read_bytes()
        # Bootgen may pad what it takes from a .bit file.
        if payload and data.startswith(payload):
            return True
        if data == Path(path).read_bytes():
            return True

    # PYNQ may have programmed over the tree's design, but not since binding.
    if named or any(brought_device(each, device) for each in candidates):
        return False
    state = pynq_state()
    return bool(state and state.bitstream_hash(path) == recorded_hash())


def adopt(device: Any, bitstream: Any, parser: Any) -> bool:
    """Stand in for a download, and return True, if accelq is bound."""
    bound = bound_devices()
    if not bound:
        return False

    path = bitstream.bitfile_name
    if bitstream.partial or not is_loaded(path, parser, bound[0]):
        raise DesignInUse(
            f"{path} was not loaded, because {bound[0].name} is using the "
            "FPGA, and this may be a different design. To replace the design, "
            "unbind the accelq driver first. If this design is already in the "
            f"FPGA, set the environment variable {NAMED} to its path.")

    # The overlay is not this program's to remove, in Overlay.free().
    bitstream.dtbo = None
    if parser is not None:
        if pynq_state():
            device.gen_cache(bitstream, parser)
        device.post_download(bitstream, parser)
    return True


def guard_overlay(cls: Any) -> None:
    download = cls.download

    @functools.wraps(download)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> None:
        embedded = sys.modules.get(EMBEDDED)
        if not (embedded and isinstance(self.device, embedded.EmbeddedDevice)):
            download(self, *args, **kwargs)
            return

        # Of programs that start together, the first loads and binds.
        lock = os.open(self.device.BS_FPGA_MAN, os.O_WRONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not adopt(self.device, self, self.parser):
                download(self, *args, **kwargs)
        finally:
            os.close(lock)

    cls.download = guarded


def guard_device(cls: Any, empty_xclbin: bytes) -> None:
    download, load_xclbin = cls.download, cls._xrt_download

    @functools.wraps(download)
    def guarded(self: Any, bitstream: Any, parser: Any = None) -> None:
        if adopt(self, bitstream, parser):
            return
        # With this mark, PYNQ keeps the old record of a file that was rebuilt.
        if hasattr(parser, "_from_cache"):
            del parser._from_cache
        download(self, bitstream, parser)

    # zocl would take the DPU's registers and interrupts. PYNQ needs it only
    # for memory, so it gets what a design with no xclbin gives it.
    def without_dpu(self: Any, data: bytes) -> None:
        load_xclbin(self, empty_xclbin if b"DPUCZDX8G" in data else data)

    cls.download, cls._xrt_download = guarded, without_dpu


def guard_record(module: Any) -> None:
    clear = module.clear_global_state

    def remember_and_clear(*args: Any, **kwargs: Any) -> None:
        global cleared_hash
        cleared_hash = recorded_hash()
        clear(*args, **kwargs)

    module.clear_global_state = remember_and_clear


def patch(module: ModuleType) -> None:
    if module.__name__ == "pynq.overlay":
        guard_overlay(module.Overlay)
    if module.__name__ == EMBEDDED:
        guard_device(module.EmbeddedDevice, module.DEFAULT_XCLBIN)
    if hasattr(module, "clear_global_state"):
        guard_record(module)


class PatchingLoader(Loader):
    def __init__(self, spec: ModuleSpec, loader: Loader) -> None:
        self.spec, self.loader = spec, loader

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self.spec.loader = self.loader
        self.loader.exec_module(module)
        patch(module)


def patched(spec: ModuleSpec) -> ModuleSpec:
    if spec.loader:
        spec.loader = PatchingLoader(spec, spec.loader)
    return spec
