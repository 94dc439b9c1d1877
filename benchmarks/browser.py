"""`python -m benchmarks.browser`: how long a page takes, with an empty cache, until its text can be marked.

It is a process of its own because Playwright's event loop and Django's ORM cannot share a thread.
"""

import json
import statistics
import sys

from playwright.sync_api import sync_playwright

from tests.prepare import find_chromium

address, path, cookies, selectable = json.load(sys.stdin)
times = []
with sync_playwright() as playwright:
    # Nothing but loopback resolves, so that no peer's page calls out or waits for a CDN.
    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    chromium = playwright.chromium.launch(executable_path=find_chromium(), args=[rules])
    for _ in range(7):
        context = chromium.new_context()
        context.add_cookies([{"name": name, "value": value, "url": address} for name, value in cookies.items()])
        context.add_init_script(f"setInterval(() => ({selectable})() && (window.readyAt ??= performance.now()), 4)")
        page = context.new_page()
        page.goto(address + path)
        while not (ready_at := page.evaluate("window.readyAt")):
            assert page.evaluate("performance.now()") < 60_000, "The text never became selectable."
            page.wait_for_timeout(200)
        times.append(ready_at)
        context.close()
print(statistics.median(times))
