"""The README and docs/ are true: their commands run, and print what the pages say."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import NETWORKS, ROOT

from nncalc.cli import COMMANDS, nncalc

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *(`{3,})(\w*)\n(.*?)^ *\1$", re.MULTILINE | re.DOTALL)
MARK = "\x1e"

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def examples(text):
    """Each command in a page's console blocks, with the lines that it should print."""
    for _, language, block in FENCED.findall(text):
        lines = block.splitlines() if language == "console" else []
        while lines:
            assert lines[0].startswith("$ "), f"a console block starts with output: {lines[0]}"
            command = [lines.pop(0)[2:]]
            while command[-1].endswith("\\"):
                command.append(lines.pop(0))
            if document := re.search(r"(?<!<)<<-? *['\"]?(\w+)", " ".join(command)):
                while command[-1] != document[1]:
                    command.append(lines.pop(0))
            expected = []
            while lines and not lines[0].startswith("$ "):
                expected.append(lines.pop(0))
            yield "\n".join(command), "\n".join(expected)


def outputs(commands, folder):
    """What each command prints. One shell runs them all, so `cd` and `$?` carry over."""
    between = f"\nstatus=$?; printf '{MARK}'; (exit $status)\n"
    done = subprocess.run(
        ["bash", "-c", f"export PATH={shlex.quote(str(Path(sys.executable).parent))}:$PATH\n"
         + "".join(command + between for command in commands)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=folder,
        env={key: value for key, value in os.environ.items() if "COLOR" not in key}
        | {"COLUMNS": "80", "LINES": "24"},
        timeout=300,
    )  # fmt: skip
    *printed, rest = done.stdout.decode().split(MARK)
    assert len(printed) == len(commands), f"the shell stopped early: {rest}"
    return printed


def matches(expected, actual):
    """Whether they agree, but for spaces that end a line. `...` stands for any text."""
    expected, actual = (
        re.sub(r" +$", "", each, flags=re.M).rstrip() for each in (expected, actual)
    )
    return bool(re.fullmatch(".*".join(map(re.escape, expected.split("..."))), actual, re.DOTALL))


def failures(text, folder):
    found = list(examples(text))
    printed = outputs([command for command, _ in found], folder)
    return [
        f"$ {command}\n--- the page says\n{expected}\n--- it printed\n{actual}"
        for (command, expected), actual in zip(found, printed, strict=True)
        if not matches(expected, actual)
    ]


needs_bash = pytest.mark.skipif(not shutil.which("bash"), reason="bash is not installed")


@needs_bash
@each_page
def test_commands_print_what_the_page_says(page, tmp_path):
    text = page.read_text("utf-8")
    for program in re.findall(r"^\$ (cc|gcc|dot)\b", text, re.MULTILINE):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    shutil.copytree(NETWORKS, tmp_path / "networks")
    if wrong := failures(text, tmp_path):
        pytest.fail("\n".join(wrong), pytrace=False)


@needs_bash
@pytest.mark.parametrize(
    ("block", "wrong"),
    [
        ("$ cat > a <<'END'\n$ 1\nEND\n$ cat \\\n  a | tr -d '$'\n 1", 0),
        ("$ false\n$ echo $?\n1\n$ seq 5 >&2\n1\n...\n5", 0),
        ("$ echo 1.5\n1.6", 1),
        ("$ echo 1.5\n 1.5", 1),
        ("$ echo 1.5\n$ true\n1.5", 2),
        ("$ seq 5\n1\n...\n4", 1),
    ],
)
def test_the_runner_tells_right_from_wrong(block, wrong, tmp_path):
    assert len(failures(f"```console\n{block}\n```\n", tmp_path)) == wrong


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^-\w ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_relative_links_resolve(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text("utf-8")))
    for link in re.findall(r"(?:\]\(|src=\")(?!\w+:)([^)\"\s]+)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_documented(name):
    manual = "\n".join(page.read_text("utf-8") for page in PAGES)
    command = nncalc.get_command(None, name)
    assert f"$ nncalc {name}" in manual
    assert f"nncalc {name}" in command.help.partition("Example")[2]
    missing = [
        option.opts
        for option in command.params
        if option.param_type_name == "option"
        and not any(re.search(rf"(?<![-\w]){flag}(?![-\w])", manual) for flag in option.opts)
    ]
    assert not missing
