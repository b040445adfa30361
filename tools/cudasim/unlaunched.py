#!/usr/bin/env python3
"""unlaunched.py LAUNCHED WORD FILE...   lists the programs' kernels that have WORD in their name, and that are not in
the file which CUDASIM_LAUNCHED named. It exits with 1 if there is one, or if no kernel has the word."""

import re
import subprocess
import sys
from pathlib import Path

from translator import fatbin


def kernels_in(program: Path) -> set[str]:
    texts = (fatbin.unpack(binary)[0] for binary in fatbin.in_program(program.read_bytes()))
    return {symbol for text in texts for symbol in re.findall(r"\.entry\s+([\w$]+)", text)}


def main(launched: str, word: str, *programs: str) -> int:
    kernels = {symbol for program in programs for symbol in kernels_in(Path(program)) if word in symbol}
    missed = sorted(kernels - set(Path(launched).read_text().split()))
    subprocess.run(
        ["c++filt"], input="".join(f"never launched: {symbol}\n" for symbol in missed), text=True, check=True
    )
    print(f"{len(kernels) - len(missed)} of {len(kernels)} kernels were launched")
    return 1 if missed or not kernels else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 3 else __doc__)
