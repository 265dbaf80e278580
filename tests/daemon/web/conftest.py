import http.client
import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.command import eventually

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


class Web:
    """The daemon with its page."""

    def __init__(self, daemon):
        self.daemon, self.token, self.tls = daemon, None, None

    def start(self, sources, settings="", more="", **options):
        self.daemon.start(sources, loop=True, more=f"{more}\n[web]\nport = 0\n{settings}", **options)
        self.port = int(eventually(lambda: re.search(r"The page is at .*:(\d+)/", self.daemon.errors.read_text()))[1])
        self.url = f"http://127.0.0.1:{self.port}/"
        eventually(lambda: self.ask("/api/now")[1].get("live") and self.get("now")["fallen"] is not None)
        return self

    def ask(self, path, method="GET", body=None, **headers):
        """The status, and the answer."""
        if self.tls:
            link = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=self.tls)
        else:
            link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = ({"authorization": f"Bearer {self.token}"} if self.token else {}) | headers
        headers = {key.replace("_", "-"): value for key, value in headers.items()}
        link.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = link.getresponse()
        content = response.read()
        link.close()
        return response.status, json.loads(content) if "json" in response.getheader("content-type", "") else content

    def get(self, what):
        status, answer = self.ask(f"/api/{what}")
        assert status == 200, answer
        return answer

    def save(self, **changes):
        return self.ask("/api/layout", "PUT", self.get("layout") | {"poses": {}} | changes)


@pytest.fixture
def web(daemon):
    return Web(daemon)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """It fails the test on an error in a script, or a request to anywhere but the box."""
    tab, faults = browser.new_page(viewport={"width": 1280, "height": 900}), []
    tab.on("pageerror", faults.append)
    tab.on("request", lambda it: re.match(r"(blob:)?http://127\.0\.0\.1:", it.url) or faults.append(it.url))
    tab.on("dialog", lambda dialog: dialog.accept() if dialog.type != "alert" else faults.append(dialog.dismiss()))
    yield tab
    tab.close()
    assert not faults
