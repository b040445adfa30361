"""What `geokos plot` runs: finds a Python with matplotlib and h5py, and draws a result file."""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

BAD_INPUT, MACHINE_FAILED, INTERRUPTED = 2, 4, 130
# Each scheme installs its picture beside this file, which in a build tree is a link.
FOLDER = Path(__file__).parent
SCHEMES = sorted(path.name.removesuffix("_picture.py") for path in FOLDER.glob("*_picture.py"))
sys.path.insert(0, str(FOLDER))


def stop(code: int, message: str) -> NoReturn:
    print(f"geokos: {message}", file=sys.stderr)
    sys.exit(code)


def continue_in_other_python(reason: ImportError) -> NoReturn:
    cache = os.environ.get("GEOKOS_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "geokos")
    for python in () if "GEOKOS_PYTHON" in os.environ else (f"{cache}/python/bin/python", "/usr/bin/python3"):
        probe = [python, "-I", "-c", "import h5py, matplotlib"]
        if Path(python).exists() and subprocess.run(probe, capture_output=True).returncode == 0:
            os.execve(python, [python, "-B", *sys.argv], {**os.environ, "GEOKOS_PYTHON": python})
    stop(
        BAD_INPUT,
        f"plot needs matplotlib and h5py, but {sys.executable} says: {reason}. Install them (on Debian, "
        "python3-matplotlib and python3-h5py), or name another Python in GEOKOS_PYTHON",
    )


def draw(source: Path, other: Path | None, picture: Path, item: int | None) -> None:
    try:
        import difference
        import matplotlib
        from matplotlib.figure import Figure
        from result_file import Refusal, ResultFile
    except ImportError as error:
        continue_in_other_python(error)
    matplotlib.rcParams.update({"text.parse_math": False, "text.usetex": False, "font.size": 9})  # names stay text
    matplotlib.rcParams["axes.formatter.useoffset"] = False
    figure = Figure(layout="constrained")
    if picture.suffix.lower() not in (".png", ".pdf", ".svg"):
        stop(BAD_INPUT, f"the picture is to be {picture}; expected a name that ends in .png, .pdf or .svg")
    files = []
    for path in filter(None, (source, other)):
        try:
            files.append(ResultFile(path))
            if picture.exists() and picture.samefile(path):
                raise Refusal("the picture would overwrite it; expected another --output")
        except Refusal as refusal:
            stop(BAD_INPUT, f"{path}: {refusal}")
    try:
        if other:
            difference.draw(figure, files[0], files[1], item)
        elif files[0].scheme in SCHEMES:
            importlib.import_module(f"{files[0].scheme}_picture").draw(figure, files[0], item)
        else:
            raise Refusal(f"it holds results of {files[0].scheme!r}; expected {', '.join(SCHEMES)}")
    except Refusal as refusal:
        stop(BAD_INPUT, f"{source}: {refusal}")
    try:
        with tempfile.TemporaryDirectory(dir=picture.parent, prefix=".geokos-") as folder:
            figure.savefig(Path(folder, picture.name), dpi=110)
            Path(folder, picture.name).replace(picture)
    except OSError as error:
        stop(MACHINE_FAILED if picture.parent.is_dir() else BAD_INPUT, f"cannot write {picture}: {error.strerror}")
    sys.stdout.buffer.write(b"wrote " + os.fsencode(picture) + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("file", type=Path)
    parser.add_argument("other", type=Path, nargs="?")
    parser.add_argument("--output", type=Path)
    parser.add_argument("--item", type=int)
    options = parser.parse_args()
    stem = "-".join(path.stem for path in (options.file, options.other) if path)
    try:
        draw(options.file, options.other, options.output or Path(f"{stem}.png"), options.item)
    except KeyboardInterrupt:
        stop(INTERRUPTED, "interrupted")
