"""The runtime's way into the translator.

unpack FOLDER                FOLDER/fatbin to the files that describe the module
compile FOLDER NUMBER CACHE  that kernel to FOLDER/NUMBER.txt, and to a shared library in CACHE
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from . import module
from .files import draft_of, write_whole
from .kernel import Translator
from .syntax import Unsupported

RUNTIME = Path(__file__).resolve().parent.parent / "runtime"
# Nothing may change a rounding, and signed arithmetic wraps as it does in PTX.
FLAGS = "-std=gnu11 -shared -fPIC -fno-plt -w -march=x86-64-v3"
FLAGS += " -ffp-contract=off -fno-math-errno -fwrapv -fno-strict-aliasing"
LARGEST_OPTIMISED = 60_000  # instructions; beyond this, compiling takes longer than a test runs


def compile_kernel(folder: Path, number: int, cache: Path) -> None:
    unpacked = module.Module(folder)
    translation = Translator(unpacked, unpacked.kernels[number]).translate()
    level = os.environ.get("CUDASIM_OPTIMISE", "-Og" if translation.instructions < LARGEST_OPTIMISED else "-O0")
    command = [os.environ.get("CUDASIM_CC", "cc"), *FLAGS.split(), level]
    headers = (RUNTIME / "device.h").read_text() + (RUNTIME / "abi.h").read_text()
    library = cache / f"{hashlib.sha256(f'{command}{headers}{translation.source}'.encode()).hexdigest()[:24]}.so"
    if not library.exists():
        cache.mkdir(parents=True, exist_ok=True)
        source = library.with_suffix(".c")
        write_whole(source, translation.source)
        subprocess.run([*command, f"-I{RUNTIME}", source, "-o", draft_of(library), "-lm"], check=True)
        draft_of(library).replace(library)
    write_whole(folder / f"{number}.txt", "".join(f"{line}\n" for line in [f"library {library}", *translation.table]))


def main(action: str, folder: str, *rest: str) -> None:
    sys.setrecursionlimit(200_000)  # flow.py follows the longest path of blocks
    try:
        if action == "unpack":
            module.unpack((Path(folder) / "fatbin").read_bytes(), Path(folder))
        else:
            compile_kernel(Path(folder), int(rest[0]), Path(rest[1]))
    except Unsupported as reason:
        sys.exit(f"cudasim: not implemented: {reason}")
    except ValueError as reason:
        sys.exit(f"cudasim: {reason}")


if __name__ == "__main__":
    main(*sys.argv[1:])
