"""Drives the lab in a real browser, for its tests and for the lessons' pictures."""

import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parent.parent
# For each browser, its program and its WebDriver server.
PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}


def find_programs(browser: str) -> list[str]:
    """The paths of those of the browser's two programs that are installed."""
    found = (
        shutil.which(name) or shutil.which(name, path=ROOT / ".tools" / name / "bin")
        for name in PROGRAMS[browser]
    )
    return [path for path in found if path]


def start_driver(browser: str, downloads: Path) -> WebDriver:
    program, server = find_programs(browser)
    if browser == "firefox":
        firefox = webdriver.FirefoxOptions()
        firefox.binary_location = program
        firefox.enable_bidi = True
        firefox.add_argument("--headless")
        firefox.set_preference("browser.download.folderList", 2)
        firefox.set_preference("browser.download.dir", str(downloads))
        return webdriver.Firefox(firefox, webdriver.FirefoxService(server))
    chromium = webdriver.ChromeOptions()
    chromium.binary_location = program
    chromium.enable_bidi = True
    # Its sandbox cannot start as root, or in most containers.
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"):
        chromium.add_argument(flag)
    chromium.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    return webdriver.Chrome(chromium, webdriver.ChromeService(server))


class LabPage:
    """A browser's tab with the lab in it."""

    def __init__(self, browser: str, address: str, downloads: Path) -> None:
        self.address = address
        self.downloads = downloads
        self.driver = start_driver(browser, downloads)
        self.driver.set_script_timeout(120)
        self.resize(1440, 900)

    def resize(self, width: int, height: int) -> None:
        self.driver.browsing_context.set_viewport(
            context=self.driver.current_window_handle, viewport={"width": width, "height": height}
        )

    def evaluate(self, body: str, *arguments: Any) -> Any:
        """Runs the body of an async function, which sees `lab` and `args`."""
        return self.driver.execute_script(
            f"return (async (lab, args) => {{ {body} }})(window.testedLab, arguments)", *arguments
        )

    def load(self, fragment: str = "", address: str | None = None) -> None:
        """Loads the site afresh, and waits for its first page."""
        self.driver.get("about:blank")
        self.driver.get(f"{address or self.address}#{fragment}")
        self.driver.execute_script(
            "return document.querySelector('main').ready.then((lab) => { window.testedLab = lab; })"
        )

    def find_all(self, selector: str) -> list[WebElement]:
        return self.driver.find_elements("css selector", selector)

    def find(self, selector: str) -> WebElement:
        return self.driver.find_element("css selector", selector)

    def button(self, text: str) -> WebElement:
        """The first visible button with this text or label."""
        path = f'//button[normalize-space() = "{text}" or @aria-label = "{text}"]'
        return next(one for one in self.driver.find_elements("xpath", path) if one.is_displayed())

    def click(self, text: str) -> None:
        """Presses a button, and waits for what it starts."""
        self.press(self.button(text))

    def press(self, button: WebElement) -> None:
        self.evaluate("args[0].focus(); args[0].click()", button)
        self.wait()

    def wait(self) -> str:
        """Waits until the workbench has nothing to do, and gives its status."""
        busy = '.workbench[data-status="running"], .sides[aria-busy="true"]'
        WebDriverWait(self.driver, 60, 0.02).until(lambda _: not self.find_all(busy))
        return self.find(".workbench").get_attribute("data-status") or ""
