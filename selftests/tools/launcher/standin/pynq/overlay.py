# SPDX-License-Identifier: MIT
from pathlib import Path
from types import SimpleNamespace

from .pl_server.embedded_device import EmbeddedDevice
from .pl_server.global_state import RECORD


class Bitstream:
    device = EmbeddedDevice()

    def __init__(self, name, partial=False):
        dtbo = Path(name).with_suffix(".dtbo")
        self.bitfile_name, self.partial = name, partial
        self.dtbo = dtbo if dtbo.exists() else None

    def download(self, parser=None):
        self.device.download(self, parser)


class Overlay(Bitstream):
    def __init__(self, name):
        super().__init__(name)
        data = Path(name).read_bytes()
        self.parser = SimpleNamespace(bin_data=b"payload of " + data,
                                      xclbin_data=b"xclbin of " + data)
        if RECORD.exists():
            self.parser._from_cache = True
        self.download()

    def download(self):
        print("clocks")
        super().download(self.parser)
        self.insert_dtbo()

    def insert_dtbo(self):
        if self.dtbo:
            print("insert", self.dtbo)

    def is_loaded(self):
        return self.device.loaded is self

    def free(self):
        if self.dtbo:
            print("remove", self.dtbo)
