"""The built page in headless Chromium, on a server on loopback. It needs Playwright."""

import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

SITE = Path(__file__).parents[2] / "output" / "web"
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def opened() -> Iterator[Any]:
    """Playwright's page, once it takes a picture."""
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH; install it")
    if not (SITE / "index.html").exists():
        sys.exit("the page is not built; run examples/web/build.sh")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(SITE)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": 960, "height": 600})
        page.goto(f"http://127.0.0.1:{server.server_port}/")
        page.wait_for_selector("#file:enabled", timeout=60_000)
        yield page
        browser.close()
        server.shutdown()
