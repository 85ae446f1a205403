"""The pages in Chromium."""

import http.server
import os
import shutil
import threading

import pytest

from support.processes import wait_until
from support.site import ODD

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs Chromium and its driver")
TAB, ENTER, SPACE = "\ue004", "\ue007", " "


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    quiet = "disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync"
    for flag in ["headless", "no-proxy-server", *quiet.split(), *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('browser')}")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def press(browser, *keys):
    webdriver.ActionChains(browser).send_keys(*keys).perform()


def tab_to(browser, label):
    for _ in range(60):
        press(browser, TAB)
        if browser.switch_to.active_element.accessible_name.startswith(label):
            return
    pytest.fail(f"the keyboard does not reach {label}")


def arrive(browser, title):
    wait_until(
        lambda: browser.title.startswith(title) and browser.execute_script("return document.readyState") == "complete"
    )


def sign_in(browser, site):
    browser.get(site.url)
    browser.delete_all_cookies()
    browser.get(site.url + "/leaderboard?dataset=codes")
    wait_until(lambda: browser.switch_to.active_element.get_attribute("name") == "token")
    press(browser, site.member, ENTER)
    arrive(browser, "codes")


def test_a_keyboard_gets_from_signing_in_to_a_comparison(browser, site):
    sign_in(browser, site)
    assert site.member not in browser.current_url and browser.execute_script("return document.cookie") == ""
    browser.get_log("browser")
    for label in ("Compare rising", "Compare falling"):
        tab_to(browser, label)
        press(browser, SPACE)
    tab_to(browser, "Compare the ticked")
    press(browser, ENTER)
    arrive(browser, "Runs side by side")
    browser.execute_script("for (const image of document.images) image.loading = 'eager'")
    wait_until(lambda: browser.execute_script("return [...document.images].every(image => image.naturalWidth > 0)"))
    assert len(browser.find_elements("tag name", "img")) >= 4 and browser.get_log("browser") == []


def test_pages_fit_a_phone_and_names_stay_text(browser, site):
    sign_in(browser, site)
    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(site.url)
    for _ in range(2):  # to the data set's leaderboard, and from there to its run
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
        browser.get(browser.find_element("link text", ODD).get_attribute("href"))
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
    assert (
        browser.find_element("tag name", "h1").text == ODD
        and f"{ODD}={ODD}" in browser.find_element("tag name", "main").text
    )
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_another_sites_page_cannot_call_or_read(browser, site, open_site):
    class Blank(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    sign_in(browser, site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Blank) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        browser.get(f"http://127.0.0.1:{other.server_port}")  # the same site to a cookie, and another origin
        other.shutdown()
    before = [len(each.events()) for each in (site, open_site)]
    outcomes = browser.execute_script(
        """const [withStore, open] = arguments, call = open + '/scorewire.v1.EvaluationService/GetInfo';
        const image = new Promise((ok, fail) => Object.assign(
            new Image(), {onload: ok, onerror: fail, src: withStore + '/plot?run=rising&kind=steps'}));
        return Promise.allSettled([
            image,
            fetch(withStore + '/runs', {credentials: 'include'}),
            fetch(call, {method: 'POST', body: '{}', headers: {'Content-Type': 'application/json'}}),
            fetch(call, {method: 'POST', body: '{}', mode: 'no-cors'}),
        ]).then(all => all.map(each => each.status))""",
        site.url,
        open_site.url,
    )
    assert outcomes == ["rejected"] * 4 and [len(each.events()) for each in (site, open_site)] == before
