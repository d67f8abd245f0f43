import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from browsing import ceiling, crowd, front_html, table_html

DATASETS = ["ag-news", "banking77", "clinc150", "cr", "imdb", "mpqa", "rotten-tomatoes", "subj"]
DATASETS += ["trec50", "tweet-emotion"]
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    program = os.environ.get("CHROMIUM", program)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium, or CHROMIUM set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@pytest.fixture
def page(browser):
    """A tab, which fails the test if a page complains or asks for anything outside its site."""
    tab, complaints = browser.new_page(), []
    tab.on("pageerror", complaints.append)
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    local = ("file:", "data:", "http://127.0.0.1:")
    tab.on("request", lambda asked: asked.url.startswith(local) or complaints.append(asked.url))
    yield tab
    tab.close()
    assert not complaints


@pytest.fixture
def show(page, tmp_path):
    """Opens a page's HTML from a file, as a visitor would."""

    def opened(html):
        (tmp_path / "index.html").write_bytes(html)
        page.goto((tmp_path / "index.html").as_uri())

    return opened


@pytest.fixture(scope="session")
def crowded_front():
    return front_html([each for dataset in DATASETS for each in crowd(dataset)])


@pytest.fixture(scope="session")
def crowded_table():
    return table_html([*crowd(), ceiling(0.9)])
