"""The dashboard in real Chromium. Set OPDEX_SCREENSHOTS to a folder to keep pictures of it."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from gateway.demo.api import running
from tests.support import servers
from tests.support.specs import op, spec

pytestmark = pytest.mark.live
MARKUP = "<img src=x onerror=document.title='hit'>"
QUIET = "--disable-quic --disable-background-networking --disable-component-update --disable-sync"


@pytest.fixture
def gateway(write, api):
    odd = spec(
        {f"/odd/{MARKUP}": {"get": op("odd", summary="Peculiar &lt;thing&gt;", tags=["<i x"])}}
    )
    api.always({"text": MARKUP})
    with running() as shop:
        apis = {
            "shop": {"spec": shop},
            "odd": {"spec": write(odd), "baseUrl": api.url},
            "down": {"spec": write("")},
        }
        with servers.opdex("-c", write({"apis": apis}), "--client-key", "the-key") as process:
            yield process.url


@pytest.fixture
def open_page(gateway):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=servers.program("chromium"), args=QUIET.split()
        )
        trouble = []

        def open_page(width=1200, scheme="light"):
            page = browser.new_page(viewport={"width": width, "height": 760}, color_scheme=scheme)
            page.on("pageerror", trouble.append)
            page.on(
                "request",
                lambda request: request.url.startswith(gateway) or trouble.append(request.url),
            )
            page.goto(f"{gateway}/dashboard")
            for key in ("wrong", "the-key"):
                expect(page.get_by_label("Client key")).to_be_focused()
                page.keyboard.type(f"{key}\n")
                expect(
                    page.get_by_text("That key was refused" if key == "wrong" else "110 operations")
                ).to_be_visible(timeout=20_000)
            return page

        yield open_page
        assert trouble == []


def keep(page, name):
    if folder := os.environ.get("OPDEX_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def find(page, query):
    page.get_by_label("Search as the model would").fill(query)
    with page.expect_response("**/api/tool"):
        page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text("tokens")
    page.locator("#hits button").first.click()


def send(page, arguments):
    expect(page.locator("#name")).to_be_focused()
    page.get_by_label("Arguments").fill(arguments)
    page.get_by_role("button", name="Send", exact=True).click()


def test_by_keyboard_alone_from_search_to_a_call(open_page):
    page = open_page()
    expect(page.get_by_label("Search as the model would")).to_be_focused()
    page.keyboard.type("create a support ticket\n")
    expect(page.locator("#found")).to_contain_text("8 hits")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text("shop__create_ticket")
    expect(page.locator("#cost")).to_contain_text("tokens")
    for key in ("Tab", "Tab", "Tab", "Tab", "ControlOrMeta+A"):
        page.keyboard.press(key)
    page.keyboard.type('{"subject": "My parcel is late", "priority": "high"}')
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#result")).to_contain_text("201 Created")
    keep(page, "explore")


def test_a_destructive_call_is_confirmed_and_shows_in_usage(open_page):
    page = open_page(scheme="dark")
    find(page, "delete a ticket")
    for answer, result in (("Cancel", "Not sent."), ("Send this request", "204")):
        page.get_by_label("Arguments").fill('{"ticket_id": 1}')
        page.get_by_role("button", name="Send", exact=True).click()
        expect(page.get_by_role("dialog")).to_contain_text("/v1/tickets/1")
        keep(page, "confirm")
        page.get_by_role("button", name=answer).click()
        expect(page.locator("#result")).to_contain_text(result)
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("row", name="shop__delete_ticket")).to_contain_text("0.0%")
    keep(page, "usage")


def test_text_stays_text_on_a_narrow_screen(open_page):
    page = open_page(width=360)
    page.get_by_role("button", name="odd 1").click()
    page.get_by_role("button", name="Peculiar").click()
    send(page, "{}")
    expect(page.locator("#result")).to_contain_text(MARKUP)
    expect(page.locator("#hits")).to_contain_text(MARKUP)
    assert (page.locator("img").count(), page.title()) == (0, "opdex")
    for view, text in (("Explore", "Dry run"), ("Usage", "Calls a day"), ("Sources", "is empty")):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_text(text)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        keep(page, f"narrow-{view.lower()}")
