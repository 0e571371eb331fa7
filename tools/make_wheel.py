"""Builds the wheel into dist/, against glibc 2.28 and conda-forge's libraries.

Each shared library that goes into the wheel must need no more of libstdc++ than manylinux_2_28
promises. Our own code needs more, and so links it statically.
"""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
FOLDER = ROOT / "build-wheel"
PREFIX, NOTICES = FOLDER / "libraries", FOLDER / "notices"
PYTHON = PREFIX / "bin" / "python"
PLATFORM = "manylinux_2_28_x86_64"
TRIPLE = "x86_64-conda-linux-gnu"

TOOLS = ["patchelf", "pip", "python=3.11", "sysroot_linux-64=2.28"]
# What is compiled or copied into the wheel, and so what its notices cover.
LIBRARIES = [
    *("blis=2.0", "cli11=2", "fmt=9.1", "gmp=6", "isl=0.25", "libboost-headers=1.84", "libmd=1"),
    *("libgcc-devel_linux-64=14", "libstdcxx-devel_linux-64=14", "libsqlite=3", "sqlitecpp=3.3"),
    *("libzip=1", "bzip2=1", "openssl=3", "llvmdev=22.1", "zlib=1", "zstd=1", "mpfr=4.2"),
    "nlohmann_json=3",
]
# Later builds need a newer libstdc++. This one pins an old zlib, though it runs with any.
PROTOBUF = "libprotobuf=3.19.4"
# The release whose messages Debian has. Import reads later fields as unknown ones.
ONNX = "onnx==1.12.0"


def run(*words: str | Path) -> None:
    variables = {
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "AUDITWHEEL_LD_LIBRARY_PATH": str(PREFIX / "lib"),
    }
    subprocess.run(words, check=True, stdout=sys.stderr, env=os.environ | variables)


def target_flags() -> list[str]:
    (gcc,) = (PREFIX / "lib" / "gcc" / TRIPLE).iterdir()
    return [
        f"--target={TRIPLE}",
        f"--sysroot={PREFIX / TRIPLE}/sysroot",
        f"--gcc-install-dir={gcc}",
    ]


def add_onnx_messages() -> None:
    work, headers = FOLDER / "onnx", PREFIX / "include" / "onnx"
    download = ["download", "--quiet", "--no-deps", "--python-version=3.10", f"--dest={work}"]
    run(PYTHON, "-m", "pip", *download, "--platform=manylinux2014_x86_64", ONNX)
    with zipfile.ZipFile(next(work.glob("*.whl"))) as wheel:
        schema = wheel.read("onnx/onnx-ml.proto").decode()
        (licence,) = (name for name in wheel.namelist() if name.endswith(".dist-info/LICENSE"))
        (NOTICES / "onnx").write_bytes(wheel.read(licence))
    # Import needs reflection, which the lite runtime lacks.
    (work / "onnx-ml.proto").write_text(schema.replace("option optimize_for = LITE_RUNTIME;", ""))
    headers.mkdir()
    run(PREFIX / "bin" / "protoc", f"-I{work}", f"--cpp_out={headers}", "onnx-ml.proto")
    (headers / "onnx_pb.h").write_text('#include "onnx-ml.pb.h"\n')
    source, compiled = headers / "onnx-ml.pb.cc", work / "onnx-ml.o"
    flags = [*target_flags(), "-O2", "-fPIC", f"-isystem{PREFIX}/include"]
    run("clang++-22", *flags, "-c", source, "-o", compiled)
    run("ar", "rcs", PREFIX / "lib" / "libonnx_proto.a", compiled)


def gather_notices() -> None:
    names = {spec.partition("=")[0] for spec in [*LIBRARIES, PROTOBUF]}
    lines = ["These are unchanged builds from conda-forge, whose recipes name their sources.", ""]
    for file in sorted((PREFIX / "conda-meta").glob("*.json")):
        package = json.loads(file.read_text())
        if package["name"] not in names:
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}")
        if (texts := Path(package["extracted_package_dir"], "info", "licenses")).is_dir():
            shutil.copytree(texts, NOTICES / package["name"])
    (NOTICES / "README").write_text("\n".join(lines) + "\n")


def set_up() -> None:
    requirements = ROOT / "tools" / "requirements" / "wheel.txt"
    stamp, wanted = FOLDER / "ready", repr([TOOLS, LIBRARIES, PROTOBUF, requirements.read_text()])
    if stamp.exists() and stamp.read_text() == wanted:
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    NOTICES.mkdir(parents=True)
    options = ["--yes", "--quiet", f"--prefix={PREFIX}", "--channel=conda-forge"]
    run("micromamba", "create", *options, *TOOLS, *LIBRARIES)
    run("micromamba", "install", *options, "--no-deps", PROTOBUF)
    run(PYTHON, "-m", "pip", "install", "--quiet", "-r", requirements)
    add_onnx_messages()
    gather_notices()
    stamp.write_text(wanted)


def build() -> Path:
    flags = " ".join(target_flags())
    linking = "-fuse-ld=lld-22 -static-libstdc++ -static-libgcc -pthread -Wl,--exclude-libs,ALL"
    definitions = {
        "CMAKE_C_FLAGS": flags,
        "CMAKE_CXX_FLAGS": f"{flags} -isystem {PREFIX}/include",
        "CMAKE_EXE_LINKER_FLAGS": f"{linking} -L{PREFIX}/lib",
        "CMAKE_MODULE_LINKER_FLAGS": f"{linking} -L{PREFIX}/lib",
        "CMAKE_PREFIX_PATH": PREFIX,
        "CMAKE_IGNORE_PREFIX_PATH": "/usr",
        "LLVM_DIR": PREFIX / "lib" / "cmake" / "llvm",
        "TGAUGE_STATIC_LLVM": "ON",
        "TGAUGE_NOTICES": NOTICES,
    }
    plain = FOLDER / "unrepaired"
    shutil.rmtree(plain, ignore_errors=True)
    run(
        *(PYTHON, "-m", "pip", "wheel", "--verbose", "--no-deps", "--no-build-isolation"),
        *(f"--wheel-dir={plain}", f"-Cbuild-dir={FOLDER / 'build'}", ROOT),
        *(f"-Ccmake.define.{name}={value}" for name, value in definitions.items()),
    )
    return next(plain.glob("*.whl"))


def main() -> None:
    set_up()
    repair = ["repair", "--only-plat", f"--plat={PLATFORM}", f"--wheel-dir={ROOT / 'dist'}"]
    run(PYTHON, "-m", "auditwheel", *repair, build())
    for wheel in (ROOT / "dist").glob("*.whl"):
        print(f"{wheel.relative_to(ROOT)}: {wheel.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
