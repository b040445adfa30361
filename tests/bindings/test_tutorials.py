"""The tutorials run as they are printed, and the manual's links lead somewhere.

A tutorial is followed from top to bottom, in a fresh folder:

- A fenced block after a line `<!-- file: NAME -->` is written to NAME.
- A line `<!-- public data: FOLDER -->` stands for the reader's download of those files.
- In a `console` block, each line that begins with `$ ` is run by a bash of its own. A backslash continues the line.
- The exit code must be 0, or N if the command ends in `# exit N`.
- The lines beneath a command must be whole lines of its output, in that order. The output may have other lines too.
- `...` stands for any text.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from helpers import MPI_ENVIRONMENT, ROOT, geokos, shared

TUTORIALS = sorted((ROOT / "docs/tutorials").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED_BLOCK = re.compile(
    r"^(?:<!-- file: (?P<file>\S+) -->\n+)?```(?P<language>[^\n]*)\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL
)


@pytest.fixture
def environment(prefix, tmp_path_factory):
    """That of a reader who has installed geokos."""
    # A script, because a link to a virtual environment's Python would lose that environment's packages.
    python = tmp_path_factory.mktemp("programs") / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n')
    python.chmod(0o755)
    return {
        **os.environ,
        **MPI_ENVIRONMENT,
        "PATH": os.pathsep.join([str(prefix / "bin"), str(python.parent), os.environ["PATH"]]),
        "CMAKE_PREFIX_PATH": str(prefix),
        "GEOKOS_PYTHON": sys.executable,
    }


def commands_of(block):
    """Each command of a console block, with the lines shown beneath it."""
    before, *entries = re.split(r"^\$ ", block, flags=re.MULTILINE)
    assert not before.strip(), f"a console block begins with {before!r}; expected a command after '$ '"
    for entry in entries:
        command, *shown = re.split(r"(?<!\\)\n", entry)
        yield command, [line.rstrip() for line in shown if line.strip() not in ("", "...")]


def run_command(command, shown, environment):
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
        timeout=600,
    )
    report = f"$ {command}\n{result.stdout}"
    stated = re.search(r"# exit (\d+)\s*$", command)
    code = int(stated[1]) if stated else 0
    assert result.returncode == code, f"the exit code is {result.returncode}; expected {code}\n{report}"
    unread = iter(result.stdout.splitlines())
    for line in shown:
        pattern = ".*".join(map(re.escape, line.split("...")))
        is_found = any(re.fullmatch(pattern, found.rstrip()) for found in unread)
        assert is_found, f"the output lacks {line!r}, or has it too early\n{report}"


def follow_tutorial(text, environment):
    """Writes a page's files and runs its commands, in the working folder."""
    blocks = list(FENCED_BLOCK.finditer(text))
    files = [block for block in blocks if block["file"]]
    assert len(files) == text.count("<!-- file:"), "a line that names a file has no fenced block after it"
    assert any(block["language"] == "console" for block in blocks), "the page has no console block"
    for folder in re.findall(r"^<!-- public data: (\S+) -->$", text, re.MULTILINE):
        for path in shared(folder).iterdir():
            shutil.copyfile(path, path.name)
    for block in blocks:
        if block["file"]:
            path = Path(block["file"])
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block["body"])
        elif block["language"] == "console":
            for command, shown in commands_of(block["body"]):
                run_command(command, shown, environment)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda path: path.stem)
def test_a_tutorial_runs_as_it_is_printed(page, environment):
    follow_tutorial(page.read_text(), environment)


def page_with(console):
    return f"<!-- file: data/rain.txt -->\n```text\nrain 3.11 mm\n\nin 40 ms\n```\n\n```console\n{console}\n```\n"


@pytest.mark.parametrize(
    "console",
    [
        "$ cat data/rain.txt\nrain 3.11 mm\n...\nin ... ms",
        "$ cat \\\n    data/rain.txt\nin 40 ms",
        "$ echo refused >&2; exit 2    # exit 2\nrefused",
        f"$ python -c 'import sys; print(sys.prefix)'\n{sys.prefix}",
    ],
    ids=["any text", "continued line", "stated exit code", "the tests' Python"],
)
def test_a_right_page_passes(console, environment):
    follow_tutorial(page_with(console), environment)


WRONG_PAGES = {
    "wrong figure": (page_with("$ cat data/rain.txt\nrain 3.12 mm"), "the output lacks 'rain 3.12 mm'"),
    "part of a line": (page_with("$ cat data/rain.txt\nrain 3.1"), "the output lacks"),
    "a point is not any letter": (page_with("$ cat data/rain.txt\nrain 3.1. mm"), "the output lacks"),
    "wrong order": (page_with("$ cat data/rain.txt\nin ... ms\nrain 3.11 mm"), "the output lacks 'rain 3.11 mm'"),
    "another command's output": (page_with("$ cat data/rain.txt\n$ true\nrain 3.11 mm"), "the output lacks"),
    "failure": (page_with("$ false"), "the exit code is 1; expected 0"),
    "failure in a pipe": (page_with("$ false | cat"), "the exit code is 1; expected 0"),
    "no failure": (page_with("$ true    # exit 2"), "the exit code is 0; expected 2"),
    "no prompt": (page_with("true"), "expected a command"),
    "no block for a file": ("<!-- file: a.txt -->\nText.\n\n" + page_with("$ true"), "no fenced block"),
    "nothing to run": ("```sh\ntrue\n```\n", "no console block"),
}


@pytest.mark.parametrize("fault", WRONG_PAGES)
def test_a_wrong_page_fails(fault, environment):
    text, message = WRONG_PAGES[fault]
    with pytest.raises(AssertionError, match=re.escape(message)):
        follow_tutorial(text, environment)


@pytest.mark.parametrize("name", ["zm", "rtm", "gravity", "tdma", "transport", "train", "pack"])
def test_a_reference_page_is_what_describe_prints(name):
    assert (ROOT / f"docs/reference/{name}.md").read_text() == geokos("describe", name).stdout


def prose_of(page):
    """A page without its blocks of code and of mathematics."""
    return re.sub(r"^ *```.*?^ *```$|\$\$.*?\$\$", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """The anchors that GitHub gives to a page's headings. A repeated heading gets a number."""
    anchors = set()
    for heading in re.findall(r"^#+ +(.*?) *$", prose_of(page), re.MULTILINE):
        words = re.sub(r"\]\(.*?\)", "", heading).lower()
        anchor = plain = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        repeats = 0
        while anchor in anchors:
            repeats += 1
            anchor = f"{plain}-{repeats}"
        anchors.add(anchor)
    return anchors


def broken_links(page):
    """The relative links of a page whose file or anchor does not exist."""
    broken = []
    for link in re.findall(r"\]\(([^)\s]+)[^)]*\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            broken.append(link)
    return broken


@pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))
def test_every_link_resolves(page):
    assert broken_links(page) == []


def test_a_broken_link_is_found():
    Path("other.md").write_text("# From C++\n## A GPU's `stream`\n## Speed\n## Speed\n```sh\n# a comment\n```\n")
    good = ["other.md", "other.md#from-c", "other.md#a-gpus-stream", "other.md#speed-1", "#top", "https://kokkos.org"]
    bad = ["gone.md", "gone.png", "other.md#speed-2", "other.md#a-comment", "#speed"]
    Path("page.md").write_text("# Top\n`x[i](j)`\n" + "".join(f"[a\nlink]({link})\n" for link in good + bad))
    assert broken_links(Path("page.md")) == bad
