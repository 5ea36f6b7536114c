#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The PYNQ guard, on a stand-in for PYNQ that prints what it does."""
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Dict

HERE = Path(__file__).resolve().parent
GUARD = HERE.parents[2] / "tools/run/python"
LOADS = "clocks\nprogram {}\nzocl {}\n"

# The guard looks at the board through the current folder.
PRELUDE = """
import pathlib, sys
import pynq
guard = sys.modules.get("accelq_pynq")
if guard:
    guard.DEVICES = pathlib.Path("misc")
    guard.DEVICE_TREE = pathlib.Path("tree")
    guard.FIRMWARE = pathlib.Path("firmware")
"""


def write(path: str, text: str = "") -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def python(code: str, *folders: Path, **variables: str) -> str:
    env: Dict[str, str] = {"PYTHONPATH": ":".join(map(str, folders))}
    return subprocess.run(
        [sys.executable, "-B", "-c", code], env={**env, **variables},
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def guarded(code: str, **variables: str) -> str:
    return python(PRELUDE + code, GUARD, HERE / "standin", **variables)


def expect(wanted: str, output: str) -> None:
    assert output == wanted, f"wanted {wanted!r}, got {output!r}"


def refused(code: str, **variables: str) -> None:
    output = guarded(code, **variables)
    assert output.startswith("Traceback") and "DesignInUse" in output, output


def bind() -> None:
    os.makedirs("misc/accelq0/device")
    os.symlink("../../../tree/dpu@8f000000", "misc/accelq0/device/of_node")


def load_and_bind() -> None:
    guarded("pynq.Overlay('dpu.bit')")
    bind()


def load_app(bitstream: str, dtbo: str) -> None:
    write("tree/fpga-full/firmware-name", "app.bit.bin\0")
    write("firmware/xilinx/app/app.bit.bin", bitstream)
    write("firmware/xilinx/app/app.dtbo", dtbo)


def test_without_the_guard_pynq_reprograms() -> None:
    load_and_bind()
    expect(LOADS.format("other.bit", "xclbin of base"),
           python("import pynq; pynq.Overlay('other.bit')", HERE / "standin"))


def test_unbound_downloads_go_ahead_but_zocl_gets_no_dpu() -> None:
    expect(LOADS.format("other.bit", "xclbin of base"),
           guarded("pynq.Overlay('other.bit')"))
    write("dpu.dtbo")
    expect(LOADS.format("dpu.bit", "empty") + "insert dpu.dtbo\n",
           guarded("pynq.Overlay('dpu.bit')"))


def test_the_bound_design_is_left_alone() -> None:
    write("dpu.dtbo")
    load_and_bind()
    write("copy.bit", Path("dpu.bit").read_text())
    expect("copied\nTrue\n", guarded("""
class DpuOverlay(pynq.Overlay):
    def download(self):
        super().download()
        print("copied")
overlay = DpuOverlay("dpu.bit")
print(overlay.is_loaded())
overlay.free()
pynq.Bitstream("copy.bit").download()
"""))


def test_another_design_is_refused() -> None:
    load_and_bind()
    refused("pynq.Overlay('other.bit')")
    refused("pynq.Bitstream('other.bit').download()")
    refused("pynq.Bitstream('dpu.bit', partial=True).download()")
    write("dpu.bit", "rebuilt")
    refused("pynq.Overlay('dpu.bit')")


def test_a_rebuilt_design_replaces_the_record() -> None:
    guarded("pynq.Overlay('dpu.bit')")
    write("dpu.bit", "rebuilt")
    load_and_bind()
    expect("", guarded("pynq.Overlay('dpu.bit')"))


def test_a_reset_does_not_lose_the_design() -> None:
    load_and_bind()
    expect("", guarded("pynq.pl.reset(); pynq.Overlay('dpu.bit')"))
    expect("", guarded("pynq.Overlay('dpu.bit')"))


def test_a_design_from_the_device_tree() -> None:
    load_app("payload of DPUCZDX8G, padded", "dpu@8f000000\0")
    bind()
    expect("", guarded("pynq.Overlay('dpu.bit')"))
    refused("pynq.Overlay('other.bit')")


def test_an_application_that_binds_outdates_the_record() -> None:
    load_and_bind()
    load_app("starter kit", "no node")
    expect("", guarded("pynq.Overlay('dpu.bit')"))
    load_app("smartcam", "dpu@8f000000\0")
    refused("pynq.Overlay('dpu.bit')")


def test_an_unknown_design_can_be_named() -> None:
    bind()
    refused("pynq.Overlay('dpu.bit')")
    expect("", guarded("pynq.Overlay('dpu.bit')", ACCELQ_BITSTREAM="dpu.bit"))
    refused("pynq.Overlay('dpu.bit')", ACCELQ_BITSTREAM="other.bit")


def test_a_download_keeps_other_programs_out() -> None:
    loads = LOADS.format("other.bit", "xclbin of base")
    expect(loads + "locked\n", guarded("""
import fcntl
def insert_dtbo(self):
    try:
        fcntl.flock(open("fpga_manager"), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print("locked")
pynq.Overlay.insert_dtbo = insert_dtbo
pynq.Overlay("other.bit")
"""))


def test_other_programs_see_only_the_hook() -> None:
    code = ("import sys; print(sys.path, sorted(set(sys.modules) - "
            "{'accelq_hook', 'sitecustomize'}))")
    expect(python(code), python(code, GUARD))


def test_another_sitecustomize_still_runs() -> None:
    code = "import sitecustomize; print(sitecustomize.MARK)"
    write("site/sitecustomize.py", "MARK = 7; print('ran')")
    expect("ran\n7\n", python(code, GUARD, Path("site"), GUARD))


def test_the_switch_guards_until_accelq_is_removed() -> None:
    line = (GUARD / "accelq-switch.pth.in").read_text()
    code = "import site; site.addsitedir('site')" + PRELUDE
    code += "print(pynq.Overlay('dpu.bit').is_loaded())"
    load_and_bind()
    write("site/a.pth", line.replace("@PYTHON_DIR@", str(GUARD)))
    expect("True\n", python(code, HERE / "standin"))
    write("site/a.pth", line.replace("@PYTHON_DIR@", os.getcwd()))
    expect(LOADS.format("dpu.bit", "xclbin of DPUCZDX8G") + "True\n",
           python(code, HERE / "standin"))


def main() -> int:
    tests = [f for name, f in globals().items() if name.startswith("test_")]
    failures = 0
    print(f"TAP version 13\n1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write("dpu.bit", "DPUCZDX8G")
            write("other.bit", "base")
            write("fpga_manager")
            try:
                test()
                print("ok", number, test.__name__)
            except AssertionError:
                failures += 1
                print("#", traceback.format_exc().replace("\n", "\n# "))
                print("not ok", number, test.__name__)
            os.chdir(HERE)
    return failures


if __name__ == "__main__":
    sys.exit(main())
