import psutil
from playwright.sync_api import expect

from scoring.results.visits import SMALL_STUDY
from tests.builders import add_summaries
from tests.processes import wait_until
from tests.scoring.judged import label, read_by_people


def test_a_large_studys_results_update_themselves(site, server, new_page, researcher):
    study = read_by_people()
    add_summaries(study, [f"unread{number}" for number in range(SMALL_STUDY)], ["unread-system"], "Ana waits.")
    page = new_page(researcher)
    notice, ranking = page.locator("#figures").get_by_role("status"), page.locator("#ranking")
    page.goto("/studies/study/results/")
    expect(notice).to_contain_text("Results are being calculated")
    expect(ranking).to_contain_text("the rater “reader”", timeout=90_000)

    label(study, "newcomer", lambda *_: [0], range(12))
    helpers = psutil.Process(server.pid).children()
    for helper in helpers:
        helper.suspend()
    page.reload()
    expect(notice).to_contain_text("These results are from")
    expect(ranking).to_contain_text("the rater “reader”")
    page.get_by_text("The ranking as a table").click()
    page.get_by_role("heading", name="Differences between systems").click()
    for helper in helpers:
        helper.resume()
    expect(ranking).to_contain_text("2 annotators")
    expect(notice).to_contain_text("Updated.")
    expect(ranking.locator("table")).to_be_visible()
    expect(page.locator("#differences table")).to_be_visible()

    server.kill()
    wait_until(lambda: not any(map(is_running, helpers)))


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
