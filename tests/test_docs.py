"""The manual's samples run, and its links lead somewhere."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from dataclasses import fields
from pathlib import Path

import pytest

import raster
from raster.extras import EXTRAS
from raster.formats.catalog import BY_SUFFIX
from raster.options import Options, parse_options
from viewer.cli import main
from viewer.commands import COMMANDS
from viewer.commands.arguments import main_parser
from viewer.paths import bundled_models

ROOT = Path(__file__).parents[1]
PAGES = {file.relative_to(ROOT).as_posix(): file for file in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
NOTEBOOK = "docs/terminal-and-notebook.md"
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def text_of(page):
    return page.read_text(encoding="utf-8")


def samples(page, language):
    """Each after as many blank lines as come before it, so that a traceback names the page's own line."""
    text = text_of(page)
    return [
        "\n" * text.count("\n", 0, found.start(2)) + found[2] for found in FENCED.finditer(text) if found[1] == language
    ]


COMMAND_LINES = [
    words
    for page in PAGES.values()
    for line in re.findall(r"^(?:zoetrope|python main\.py)\b(.*)", "".join(samples(page, "sh")), re.MULTILINE)
    if not {*COMMANDS, "--help", "--version"} & set((words := shlex.split(line, comments=True))[:1])
]
"""The arguments of each sample of the main command."""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "models", tmp_path / "models")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZOETROPE_SETTINGS", str(tmp_path / "settings.toml"))
    return tmp_path


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if samples(page, "python") and name != NOTEBOOK])
def test_the_python_samples_run_in_order(name, folder):
    namespace = {"__name__": "__main__"}
    for sample in samples(PAGES[name], "python"):
        exec(compile(sample, PAGES[name], "exec"), namespace)


def test_the_notebook_samples_run_in_a_shell_that_has_a_kernel(folder):
    """In a process of its own, since IPython's shell cannot be put away."""
    pytest.importorskip("anywidget")
    shell = "import IPython\nvars(IPython.InteractiveShell.instance()).update(kernel=None, get_parent=dict)\n"
    program = shell + "".join(samples(PAGES[NOTEBOOK], "python")) + "assert view.scene is scene"
    subprocess.run([sys.executable, "-c", program], check=True, env={**os.environ, "PYTHONPATH": str(ROOT)})


@pytest.mark.parametrize("words", COMMAND_LINES, ids=shlex.join)
def test_a_command_has_valid_flags_and_runs_if_it_needs_nothing_else(words, folder, capsys):
    given = main_parser().read(words)
    has_models = all(name in bundled_models() or name.startswith("models") for name in given.files)
    if has_models and (given.output or given.info) and not given.cluster:
        assert main(words) == 0
        assert any(folder.glob(re.sub(r"%\d*d", "*", given.output))) if given.output else capsys.readouterr().out


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", PAGES)
def test_links_and_images_exist(name):
    page, broken = PAGES[name], []
    for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"]+)', FENCED.sub("", text_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_links_to_every_page():
    assert [name for name in PAGES if f"]({name})" not in text_of(PAGES["README.md"])] == ["README.md"]


def test_the_manual_has_every_public_name():
    manual = "".join(map(text_of, PAGES.values()))
    assert [name for name in raster.__all__ if not re.search(rf"(raster\.|`){name}\b", manual)] == []


def test_the_options_page_has_every_options_default():
    table = re.findall(r"^\| `(\w+)` \| `?(.*?)`? \|", text_of(PAGES["docs/options.md"]), re.MULTILINE)
    assert sorted(name for name, _ in table) == sorted(option.name for option in fields(Options))
    assert Options(**parse_options({name: ast.literal_eval(default) for name, default in table})) == Options()


def test_the_formats_page_follows_the_table_of_formats():
    table = text_of(PAGES["docs/formats.md"]).partition("## What is read")[2].partition("\n#")[0]
    rows = [line.split(" | ") for line in table.splitlines() if line.startswith("| `.")]
    written = {suffix: row for row in rows for suffix in re.findall(r"`(\.\w+)`", row[0])}
    assert written.keys() == BY_SUFFIX.keys()
    for suffix, format in BY_SUFFIX.items():
        assert written[suffix][2] == (format.up or "the file's"), suffix
        assert not format.extra or f"extra `{format.extra}`" in written[suffix][1], suffix
        assert suffix in main_parser().format_help()


def test_the_extras_are_those_that_pip_knows_and_all_has_every_reader():
    declared = tomllib.loads(text_of(ROOT / "pyproject.toml"))["project"]["optional-dependencies"]
    for extra, modules in EXTRAS.items():
        assert {re.match(r"[\w-]+", line)[0] for line in declared[extra]} == set(modules.values())
    assert {format.extra for format in BY_SUFFIX.values()} - {None} <= set(re.findall(r"\w+", declared["all"][0]))


def test_the_manual_has_every_flag():
    """Those of options are on their own page, by name."""
    manual = "".join(map(text_of, PAGES.values()))
    flags = set(re.findall(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", main_parser().format_help(), re.MULTILINE)) - {
        "--output",
        "--version",
        *(f"--{option.name.replace('_', '-')}" for option in fields(Options)),
    }
    assert len(flags) > 30
    assert [flag for flag in sorted(flags) if not re.search(rf"{flag}(?![\w-])", manual)] == []
