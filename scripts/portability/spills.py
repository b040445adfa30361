"""Reads what clang's -Rpass-analysis=kernel-resource-usage says of AMD's kernels, and fails if one spills to memory.

spills.py LOG
"""

import re
import subprocess
import sys
from pathlib import Path


def main(log: str) -> int:
    kernels: dict[str, dict[str, int]] = {}
    for block in Path(log).read_text().split("Function Name: ")[1:]:
        figures = re.findall(r"remark: +([^:\n]+): (\d+) \[", block)
        kernels[block.split()[0]] = {name: int(value) for name, value in figures}
    ours = {symbol: figures for symbol, figures in kernels.items() if "geokos" in symbol}
    spilling = [symbol for symbol, figures in ours.items() if figures["VGPRs Spill"] > 0]
    lines = "".join(f"{ours[symbol]['VGPRs Spill']} registers spill in {symbol}\n" for symbol in spilling)
    subprocess.run(["c++filt"], input=lines, text=True, check=True)
    print(f"{len(ours)} kernels for gfx942, of which {len(spilling)} spill")
    return 1 if spilling or not ours else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
