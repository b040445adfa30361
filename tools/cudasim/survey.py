#!/usr/bin/env python3
"""survey.py FILE...   lists the kernels of programs or object files without running them: their resources, bit hazards,
and any instruction that the simulator lacks. It exits with 1 if there is one of those last two."""

import subprocess
import sys
import tempfile
from pathlib import Path

from translator import fatbin, module
from translator.kernel import Translator


def survey(binary: bytes, folder: Path) -> int:
    resources = module.unpack(binary, folder)
    unpacked = module.Module(folder)
    names = subprocess.run(["c++filt"], input="\n".join(unpacked.kernels), capture_output=True, text=True, check=True)
    count = 0
    for symbol, name in zip(unpacked.kernels, names.stdout.splitlines(), strict=True):
        translation = Translator(unpacked, symbol).translate()
        used = resources.get(symbol, fatbin.Resources())
        short = name.split("Kokkos::Impl::Parallel", 1)[-1].replace("geokos::", "").replace("Kokkos::", "")[:140]
        print(
            f"{translation.instructions:7} instructions {used.registers:3} registers",
            f"{used.stack_bytes:6} B local  {short}",
        )
        for note in translation.notes[:8]:
            print(f"        {note}")
        count += len(translation.notes)
    return count


def main() -> int:
    sys.setrecursionlimit(200_000)
    with tempfile.TemporaryDirectory() as folder:
        binaries = (binary for path in sys.argv[1:] for binary in fatbin.in_program(Path(path).read_bytes()))
        return 1 if sum(survey(binary, Path(folder)) for binary in binaries) else 0


if __name__ == "__main__":
    sys.exit(main() if len(sys.argv) > 1 else __doc__)
