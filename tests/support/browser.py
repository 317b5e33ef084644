"""The system's Chromium. Any script error or CSP violation fails the test."""

import os
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = 1400, 390
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--disable-gpu",
]


def launch(playwright):
    program = (
        os.environ.get("HANDRAIL_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not program:
        pytest.skip("Chromium is not on PATH; install it, or set HANDRAIL_CHROMIUM.")
    return playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def chromium():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = launch(playwright)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """`open_page(url, member)` gives a Playwright page in a browser of its own, signed in as that member."""
    contexts, faults = [], []

    def note(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def open_page(url, member=None, *, width=DESKTOP, **options):
        context = chromium.new_context(viewport={"width": width, "height": 900}, **options)
        contexts.append(context)
        if member:
            client = Client()
            client.force_login(member.user)
            context.add_cookies(
                [
                    {
                        "name": "sessionid",
                        "value": client.cookies["sessionid"].value,
                        "domain": "localhost",
                        "path": "/",
                    }
                ]
            )
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def assert_usable(page):
    """No serious accessibility finding, and nothing wider than the screen."""
    results = (
        Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    )
    serious = [
        (found["id"], [node["html"][:160] for node in found["nodes"][:3]])
        for found in results
        if found["impact"] in ("serious", "critical")
    ]
    assert not serious
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def usable_at_both_widths(page):
    expect(page.locator("h1")).to_have_count(1)
    for width in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": 900})
        assert_usable(page)
