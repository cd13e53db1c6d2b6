"""The tests of the shared screen, in Firefox. Its driver has no touch, so a mouse presses the controls."""

import shutil

import pytest
from play.conftest import make_room, own_bot, serve, visit  # noqa: F401
from play.test_shared_screen import *  # noqa: F403
from playwright.sync_api import sync_playwright

QUIET = {
    "network.dns.disabled": True,  # The table's address is a number, so nothing else can be reached by name.
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "ui.prefersReducedMotion": 1,
}


@pytest.fixture(scope="module")
def browser():
    firefox = shutil.which("firefox-esr") or shutil.which("firefox")
    assert firefox, "Firefox is not on the PATH: run tests/integrations/firefox/prepare"
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox, firefox_user_prefs=QUIET)
