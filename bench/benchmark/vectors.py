"""Caps the vectors of every program that the benchmark starts at AVX2, as on many CI hosts."""

import os
from pathlib import Path

from .measure import Failed, measure

SOURCE = Path(__file__).with_name("hide_avx512.cpp")


def cap_at_avx2(scratch: Path) -> None:
    features = Path("/proc/cpuinfo").read_text().split()
    if "avx512f" not in features:
        return
    if "cpuid_fault" not in features:
        raise Failed("--avx2 needs a processor and a kernel with the feature cpuid_fault; see /proc/cpuinfo")
    library = scratch / "hide_avx512.so"
    measure(["c++", "-O2", "-shared", "-fPIC", "-Wl,--as-needed", SOURCE, "-o", library])
    os.environ["LD_AUDIT"] = str(library)
    # The loader has asked the processor before it loads anything.
    os.environ["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX512F,-AVX512VL,-AVX512BW,-AVX512DQ,-AVX512CD"
