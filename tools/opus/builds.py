"""Builds Opus with its own build files, and links it with round_trip.c."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
JOBS = str(os.cpu_count())
# Debian 12's qemu runs at most v67, and lld has no relocations for small data.
TARGET = ["--target=hexagon-linux-musl", "-mv67", "-G0", "-fno-pic"]
# Makes clang print its machine code, with each operation's location, for check-import.
DUMP = ["-mllvm", "-print-after=stack-frame-layout"]
MAKE = ["make", "-s", "-O", "-j", JOBS]
MAKEFILE = [*MAKE, "-f", "Makefile.unix", "FIXED_POINT=1", "lib"]
# With clang 22's software pipeliner, this one object changes the checksum, even in the plain build.
NO_PIPELINER = "--eval=silk/fixed/noise_shape_analysis_FIX.o: CFLAGS += -mllvm -enable-pipeliner=false"


def hexagon(source: Path, work: Path, level: str, name: str) -> Path:
    """Builds work/LEVEL/NAME/opus, unless it is there. NAME is `plain` or an encoding.

    -O2 uses Makefile.unix and -Os uses CMake. The compiler's standard error is kept in stderr.txt.
    """
    result = work / level / name
    if result.exists():
        return result / "opus"
    # All builds of a level are made in one place, so that their DWARF has the same paths.
    build = work / level / "build"
    shutil.rmtree(build, ignore_errors=True)
    shutil.copytree(source, build)
    (build / "libc").mkdir()
    for header in ["alloca.h", "math.h", "stdio.h", "stdlib.h", "string.h"]:
        shutil.copy(HERE / "runtime/libc.h", build / "libc" / header)
    for file in [HERE / "round_trip.c", *(HERE / "runtime").iterdir()]:
        shutil.copy(file, build)
    launcher = [] if name == "plain" else ["dwgen", "cc", "--encoding", name]
    flags = [*TARGET, "-nostdlibinc", "-isystem", str(build / "libc"), *(DUMP if name == "plain" else [])]
    compiler = [*launcher, "clang-22", *flags]
    if level == "O2":
        commands = [[*MAKEFILE, NO_PIPELINER, f"CC={shlex.join(compiler)}", "AR=llvm-ar-22", "RANLIB=llvm-ranlib-22"]]
    else:
        settings = {
            "CMAKE_SYSTEM_NAME": "Generic",
            "CMAKE_SYSTEM_PROCESSOR": "hexagon",
            "CMAKE_TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
            "CMAKE_BUILD_TYPE": "MinSizeRel",
            "CMAKE_C_COMPILER": "clang-22",
            "CMAKE_C_COMPILER_LAUNCHER": ";".join(launcher),
            "CMAKE_C_FLAGS": shlex.join([*flags, "-g", "-U_FORTIFY_SOURCE"]),
            "OPUS_FIXED_POINT": "ON",
            "OPUS_ENABLE_FLOAT_API": "OFF",
            "OPUS_STACK_PROTECTOR": "OFF",
        }
        # Opus 1.3.1's archive lacks this file, which only chooses a default build type.
        (build / "opus_buildtype.cmake").touch()
        commands = [["cmake", "-B", "cmake-build", *(f"-D{key}={value}" for key, value in settings.items())]]
        commands += [[*MAKE, "-C", "cmake-build"], ["cp", "cmake-build/libopus.a", "."]]
    commands += [
        [*compiler, f"-{level}", "-g", "-Iinclude", "-c", "round_trip.c"],
        [*compiler, f"-{level}", "-g", "-ffreestanding", "-c", "libc.c"],
        ["clang-22", *TARGET, "-c", "start.s", "spills.s"],
        ["ld.lld-22", "-o", "opus", "round_trip.o", "libc.o", "start.o", "spills.o", "libopus.a"],
    ]
    with open(build / "stderr.txt", "w") as errors:
        for command in commands:
            if subprocess.run(command, cwd=build, stdout=subprocess.DEVNULL, stderr=errors).returncode:
                raise SystemExit(f"{shlex.join(command)} failed; see {errors.name}")
    build.rename(result)
    return result / "opus"


def native(source: Path, work: Path) -> Path:
    """Builds work/native/opus for this machine, unless it is there."""
    build = work / "native"
    if not (build / "opus").exists():
        shutil.copytree(source, build, dirs_exist_ok=True)
        subprocess.run([*MAKEFILE, "CC=cc -w", "WARNINGS=-O1 -g0", "ARFLAGS=rc"], cwd=build, check=True)
        subprocess.run(["cc", "-Iinclude", HERE / "round_trip.c", "libopus.a", "-lm", "-o", "opus"], cwd=build, check=True)
    return build / "opus"
