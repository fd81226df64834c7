"""The report in a real headless Chromium."""

import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import harness
from scoring.made_up import HOSTILE, Entry, add_run, make_task

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def browser(real_data):
    assert shutil.which("chromium"), "install Debian's chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def opened(browser, width=1280):
    """The page, which must log nothing, open no dialog and request nothing but itself."""
    address = Path(harness.write_report()["file"][0]).absolute().as_uri()
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(address)
    yield drawn(page)
    assert drawn(page).evaluate("document.documentElement.scrollWidth") <= width
    page.close()
    assert events == [address]


def drawn(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def models(page):
    return page.eval_on_selector_all(
        "#board td:nth-child(2)", "cells => cells.map(cell => cell.firstChild.textContent)"
    )


def test_names_stay_text_and_every_control_works(browser):
    benchmarks = {HOSTILE[0]: ["<!--", "=1+1", "constructor"], "a_b&c": ["</script>", "$x"]}
    benchmarks["a_b&c"] += ["more", "than", "seven"]
    entries = [
        Entry(HOSTILE[0], -1, band=0.1),
        Entry(HOSTILE[1], 2),
        Entry(HOSTILE[2], 3, fails=[0]),
    ]
    entries.append(Entry("seasonal-naive", 5, reference=True))
    for config in ("c", "</script>"):
        add_run(make_task(None, benchmarks, config, suite=HOSTILE[0], synthetic=True), *entries)
    with opened(browser) as page:
        assert page.inner_text("h1").startswith(HOSTILE[0]) and not page.locator("img").count()
        assert page.inner_text("mark") == "SYNTHETIC data"
        assert page.locator(".chart svg").count() == 8
        assert "=1+1" in page.text_content("#wins svg")
        assert models(page) == [*HOSTILE, "seasonal-naive"]
        page.click("#board button >> text=rank")
        assert models(page) == [*HOSTILE[::-1], "seasonal-naive"]

        for select in page.locator("figure select:visible").all():
            for index in range(1, select.locator("option").count()):
                select.select_option(index=index)
                drawn(page)
        page.select_option("#metric", label="provisioning_cost@4")
        assert models(drawn(page))[0] == "=1+1"
        assert page.inner_text("#sentences").startswith("=1+1 ranks first")

        link = page.locator("#hardest button").last
        link.click()
        assert drawn(page).inner_text("#explorer-series :checked") == link.inner_text()
        assert page.locator("#explorer .mark-area path").count() >= 1
        lines = page.locator("#explorer .mark-line path").count()
        page.locator("#explorer-entries input").last.check()
        assert drawn(page).locator("#explorer .mark-line path").count() == lines + 1
        page.locator("summary").first.click()
        assert "process, cpu" in page.inner_text("details[open]")


def test_the_published_results_fit_a_phone(browser, real_data):
    harness.import_results(real_data / "netts-published")
    with opened(browser, 390) as page:
        assert page.inner_text("#sentences").startswith("timesfm ranks first of 10 by MASE")
        assert "seasonal-naive is wrong on h_744_168" in page.inner_text("#warnings")
        page.select_option("#metric", label="R2")
        assert drawn(page).locator(".chart svg").count() == 5
