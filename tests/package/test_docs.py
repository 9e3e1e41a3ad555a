"""Every snippet in the docs runs, and every link leads somewhere.

A page's blocks run in order, in an empty folder, and its Python blocks share their names. A block's
language says how to run it: see `Reader`. One that cannot run unattended tells its reader so, in a
first line such as "# Needs a browser." Installing is left to .ci/run and scripts/check_installs.py.
"""

import doctest
import os
import re
import shutil
import subprocess
import sysconfig
import textwrap
from importlib import import_module
from typing import NamedTuple

import pytest
from cluster import cluster  # noqa: F401
from folders import ROOT

PAGES = sorted(
    path for folder in (".", "docs", "examples") for path in (ROOT / folder).glob("*.md")
)
SCHEDULER = "tcp://127.0.0.1:8786"  # In a snippet, this stands for the test's own cluster.
EXTRAS = {"dask": "cluster", "distributed": "cluster"}

FENCE = re.compile(r"^ *```(.*)\n((?s:.*?))^ *```$", re.MULTILINE)
NOT_RUN = re.compile(r"\A# Needs |pip install ")

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


class Block(NamedTuple):
    language: str
    code: str
    line: int


def blocks(page):
    text = page.read_text("utf-8")
    for fence in FENCE.finditer(text):
        yield Block(fence[1], textwrap.dedent(fence[2]), text.count("\n", 0, fence.start(2)))


def runnable(page):
    return [it for it in blocks(page) if it.language != "text" and not NOT_RUN.search(it.code)]


class Reader:
    """Follows one page. There is a method for each language."""

    def __init__(self, page):
        self.page = str(page)
        self.names = {"__name__": "__main__"}

    def python(self, block):
        try:
            exec(compile("\n" * block.line + block.code, self.page, "exec"), self.names)
        except ModuleNotFoundError as error:
            if error.name not in EXTRAS:
                raise
            pytest.skip(f"needs the {EXTRAS[error.name]} extra")

    def pycon(self, block):
        test = doctest.DocTestParser().get_doctest(block.code, {}, "", self.page, block.line)
        test.globs = self.names
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        assert runner.run(test, clear_globs=False).failed == 0

    def sh(self, block):
        done = self._shell(block.code)
        assert done.returncode == 0, f"{self.page}:{block.line}\n{done.stdout}"

    def console(self, block):
        """Each command follows "$ ", and prints the lines after it; "..." matches any text."""
        for transcript in re.split(r"^\$ ", block.code, flags=re.MULTILINE)[1:]:
            command, _, shown = transcript.partition("\n")
            printed = self._shell(command).stdout
            if not doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS):
                assert printed == shown, f"{self.page}:{block.line}"

    def _shell(self, script):
        bash = shutil.which("bash") or pytest.skip("needs bash on PATH")
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        done = subprocess.run(
            [bash, "-e", "-o", "pipefail", "-c", script],
            env=os.environ | {"PATH": path, "PYTHONUTF8": "1"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
            check=False,
        )
        if done.returncode and (missing := re.search(r"needs the \w+ extra", done.stdout)):
            pytest.skip(missing[0])
        return done


@pytest.mark.parametrize(
    "page", list(filter(runnable, PAGES)), ids=lambda page: str(page.relative_to(ROOT))
)
@pytest.mark.slow
def test_the_snippets_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    reader = Reader(page)
    for block in runnable(page):
        if SCHEDULER in block.code:
            address = request.getfixturevalue("cluster").address
            block = block._replace(code=block.code.replace(SCHEDULER, address))
        getattr(reader, block.language)(block)


@pytest.mark.parametrize(
    "source",
    [path for path in sorted((ROOT / "src").rglob("*.py")) if ">>>" in path.read_text("utf-8")],
    ids=lambda path: path.stem,
)
def test_the_examples_in_docstrings_run(source):
    module = import_module(".".join(source.relative_to(ROOT / "src").with_suffix("").parts))
    failed, tried = doctest.testmod(module, extraglobs={"lifelab": import_module("lifelab")})
    assert (failed, tried > 0) == (0, True)


@every_page
def test_every_block_names_its_language_and_all_python_parses(page):
    for language, code, line in blocks(page):
        assert language in ("python", "pycon", "sh", "console", "text"), f"{page}:{line}"
        if language == "python":
            compile("\n" * line + code, page, "exec")


@every_page
def test_relative_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)]*)\)", re.sub("`.*?`", "", prose(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
