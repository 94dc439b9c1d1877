import os
import shutil
from urllib.parse import urlsplit

import pytest
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright

from tests.browser.desk import DeskPage
from tests.builders import assign, make_study, session_of
from tests.prepare import find_chromium
from tests.processes import free_port

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def chromium():
    # Playwright keeps an event loop on this thread, which Django takes for async code. It is closed after each
    # module, because runs cannot start beside it.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())
    del os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"]


@pytest.fixture(scope="module")
def firefox():
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not installed.")
    prefs = {"network.dns.disabled": True, "network.proxy.type": 0}  # or its own services call home
    marionette = Marionette(bin=program, headless=True, port=free_port(), gecko_log="-", prefs=prefs)
    marionette.start_session()
    marionette.set_window_rect(width=1300, height=900)
    yield marionette
    marionette.quit(in_app=False)
    marionette.cleanup()


@pytest.fixture
def server(site):
    return site.serve("--no-worker")


@pytest.fixture
def new_page(chromium, site):
    """Opens a browser of its own for a person. Any script error, policy violation or outside request fails the test."""
    contexts, complaints = [], []

    def watch(page):
        page.on("pageerror", lambda error: complaints.append(str(error)))
        # Failed requests are what the fault tests are about.
        page.on(
            "console",
            lambda m: m.type in ("error", "warning") and "Failed to load" not in m.text and complaints.append(m.text),
        )
        page.on("request", lambda r: urlsplit(r.url).hostname != "127.0.0.1" and complaints.append(r.url))
        page.on("dialog", lambda dialog: dialog.accept())

    def open_page(user=None, width=1440, **options):
        context = chromium.new_context(base_url=site.url, viewport={"width": width, "height": 850}, **options)
        context.set_default_timeout(20_000)
        context.on("page", watch)
        contexts.append(context)
        if user:
            context.add_cookies([{"name": "plothole_session", "value": session_of(user), "url": site.url}])
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints


@pytest.fixture
def open_desk(server, new_page):
    def open_task(task, **options):
        return DeskPage(new_page(task.rater.user, **options)).open(task)

    return open_task


@pytest.fixture
def task_on(site, first):
    def make(text):
        return assign(make_study("texts", ["one"], [first], ["alpha-system"], text), first, "one")[0]

    return make
