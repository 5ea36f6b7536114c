# SPDX-License-Identifier: MIT
import json

from .global_state import RECORD, bitstream_hash

DEFAULT_XCLBIN = b"empty"


class EmbeddedDevice:
    BS_FPGA_MAN = "fpga_manager"
    loaded = None

    def gen_cache(self, bitstream, parser):
        digest = bitstream_hash(bitstream.bitfile_name)
        if not hasattr(parser, "_from_cache"):
            RECORD.write_text(json.dumps({"bitfile_hash": digest}))

    def _xrt_download(self, data):
        print("zocl", data.decode())

    def post_download(self, bitstream, parser):
        self.loaded = bitstream

    def download(self, bitstream, parser=None):
        self.gen_cache(bitstream, parser)
        print("program", bitstream.bitfile_name)
        self._xrt_download(parser.xclbin_data if parser else DEFAULT_XCLBIN)
        self.post_download(bitstream, parser)
