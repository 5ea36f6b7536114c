# SPDX-License-Identifier: MIT
"""The build backend that pyproject.toml names, which needs no download.

Meson builds the package with its own copy of the libraries, and the system's
"wheel" packs them. The wheel fits Python 3.8 and later, whichever built it.
"""
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

METADATA = """\
Metadata-Version: 2.1
Name: accelq
Version: {version}
Summary: Shared, preemptible inference on AMD's DPU
License: MIT
Requires-Python: >=3.8
Requires-Dist: cffi>=1.14
Requires-Dist: numpy>=1.17
"""
WHEEL = """\
Wheel-Version: 1.0
Generator: accelq
Root-Is-Purelib: false
Tag: cp38-abi3-{platform}
"""
NEEDS = """\
accelq: {failure}
accelq: on Debian and Ubuntu, the build needs: apt install gcc meson pkg-config
    protobuf-c-compiler libprotobuf-c-dev liburing-dev libelf-dev
    python3-dev python3-cffi python3-wheel"""


def run(*command: object) -> None:
    """pip hides the system's Python modules, which Meson itself needs."""
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("PYTHONPATH", "PYTHONNOUSERSITE")}
    try:
        subprocess.run([str(word) for word in command], env=environment,
                       check=True)
    except (OSError, subprocess.CalledProcessError) as failure:
        sys.exit(NEEDS.format(failure=failure))


def install(build: Path, package: Path) -> str:
    """Fills the package's folder, and returns the project's version."""
    prefix = build / "prefix"
    run("meson", "setup", build, f"--prefix={prefix}", "--libdir=lib",
        "--strip", "-Dpython=enabled", f"-Dpython_dir={package.parent}",
        "-Dauto_features=disabled", "-Dimage=enabled", "-Dn2cube=false",
        "-Dc_link_args=-Wl,-rpath,$ORIGIN")
    run("meson", "install", "-C", build)
    for library in prefix.glob("lib/libaccelq*.so.?"):
        shutil.copy(library, package)
    project = build / "meson-info" / "intro-projectinfo.json"
    return str(json.loads(project.read_text())["version"])


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    platform = sysconfig.get_platform().replace("-", "_")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        version = install(Path(scratch, "build"), root / "accelq")
        about = root / f"accelq-{version}.dist-info"
        about.mkdir()
        shutil.copy("LICENSE", about)
        (about / "METADATA").write_text(METADATA.format(version=version))
        (about / "WHEEL").write_text(WHEEL.format(platform=platform))
        run("/usr/bin/python3", "-m", "wheel", "pack", "-d", wheel_directory,
            root)
    return f"accelq-{version}-cp38-abi3-{platform}.whl"


class UnsupportedOperation(Exception):
    """PEP 517 has a front end build the wheel directly after this."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("accelq's source is its git repository")
