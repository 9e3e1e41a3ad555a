"""The viewer as a widget in JupyterLab, in a real Chromium and a real Firefox."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import closing

import pytest
from browsers import eventually
from visitor import GLIDER, Visitor, moved

pytestmark = pytest.mark.slow


@pytest.fixture(scope="session")
def notebook(tmp_path_factory):
    """Give the address of a JupyterLab notebook whose first cell shows a glider."""
    tmp_path = tmp_path_factory.mktemp("jupyter")
    pytest.importorskip("anywidget")
    pytest.importorskip("jupyterlab")
    sources = {
        "a": "import lifelab; run = lifelab.Simulation(lifelab.named('glider')); run.show()",
        "b": "run.advance(10 * run.generation)",
    }
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    content = {
        "cells": [cell | {"id": name, "source": source} for name, source in sources.items()],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    (tmp_path / "life.ipynb").write_text(json.dumps(content))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    environment["JUPYTER_TOKEN"] = token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--port=0"]
    command += ["--ip=127.0.0.1", "--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]

    def addresses():
        texts = [path.read_text() for path in tmp_path.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")]
        return [json.loads(text)["url"] for text in texts if text]

    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            eventually(lambda: len(addresses()), 1)
            yield f"{addresses()[0]}lab/tree/life.ipynb?reset&token={token}"
        finally:
            process.kill()  # Asked to stop while its kernel restarts, it may wait for ever.


def test_the_widget_runs_in_jupyterlab(browser, notebook):
    with closing(browser.new_tab((1100, 900))) as tab:
        tab.goto(notebook)
        user = Visitor(tab)
        eventually(lambda: tab.evaluate("() => document.body.innerText.includes('| Idle')"))

        def click(part):
            place = "(part) => document.querySelector(part)?.getBoundingClientRect().toJSON()"
            eventually(lambda: bool(tab.evaluate(place, part)))
            user.drag([tab.evaluate(place, part)[edge] + 9 for edge in ("left", "top")])

        click(".jp-Cell .cm-content")
        user.press("Control+Enter")
        user.sees("#population", "5")
        user.click("#board")
        user.survey()
        user.shows(GLIDER)
        user.press(*"....dd")  # In the notebook itself, "dd" deletes the cell.
        user.shows(later := moved(GLIDER, 1, 1))
        user.press("Control+a", "Control+c")
        user.sees("#message", "Copied as RLE.")
        user.press("Control+v")
        user.sees("[data-action=place]", "Place")
        user.drag(user.at(-5, 0))
        user.sees("#population", "10")
        user.shows(later | moved(GLIDER, -6, -1))
        assert "rule" not in tab.evaluate("() => document.querySelector('.cm-content').textContent")
        assert user.saved().generation == 4
        user.press("w")
        user.reads("#finding", "of period 4")

        unsaved = "() => document.querySelector('.lm-TabBar-tab.jp-mod-dirty') !== null"
        eventually(lambda: tab.evaluate(unsaved))
        user.press("Escape", "Control+s")
        eventually(lambda: tab.evaluate(unsaved), False)
        assert user.text("#save") is None

        click(".jp-Cell:last-child .cm-content")
        user.press("Control+Enter")
        # The cell found the page's 4, and the page finds the cell's.
        user.sees("#generation", "44")

        user.click("#play")
        click("[data-command='notebook:restart-kernel']")
        click(".jp-Dialog .jp-mod-accept")
        user.reads("#offline", "run the cell again")
        user.sees("#waiting", None)
