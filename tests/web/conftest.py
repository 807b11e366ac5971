"""The review tests' workspace, served."""

import runpy
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from werkzeug.serving import make_server

from bidforge.web.app import create_app

bench = runpy.run_path(str(Path(__file__).parent.parent / "review" / "conftest.py"))["bench"]


@pytest.fixture
def client(bench):
    return create_app(bench.desk).test_client()


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, bench):
    """A page that must raise no error, break no rule of its security policy, and ask no other host for anything."""
    server = make_server("127.0.0.1", 0, create_app(bench.desk), threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05]).start()
    url, faults = f"http://127.0.0.1:{server.port}/", []
    page = browser.new_page(base_url=url)
    page.set_default_timeout(120_000)  # the first validation on a machine compiles its kernels
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
    yield page
    page.close()
    server.shutdown()
    assert not faults
