"""Real browsers, driven as a person would."""

import os
import shutil

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

PROGRAMS = {
    "chromium": (("chromium", "chromium-browser", "google-chrome"), "chromedriver"),
    "firefox": (("firefox", "firefox-esr"), "geckodriver"),
}
OFFLINE = ("--disable-background-networking", "--disable-component-update", "--disable-quic")


def start(name):
    """None if the browser or its driver is not on the path. Selenium is never left to download one."""
    names, driver = PROGRAMS[name]
    program, driver = next(filter(None, map(shutil.which, names)), None), shutil.which(driver)
    if not (program and driver):
        return None
    options = webdriver.ChromeOptions() if name == "chromium" else webdriver.FirefoxOptions()
    options.binary_location = program
    options.add_argument("--headless")
    if name == "firefox":
        return Browser(webdriver.Firefox(options, webdriver.FirefoxService(driver)))
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*OFFLINE, "--no-sandbox"] if is_root else OFFLINE:
        options.add_argument(flag)
    return Browser(webdriver.Chrome(options, webdriver.ChromeService(driver)))


class Browser:
    """Each action waits until the page has settled."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, address, width=1280):
        self.driver.set_window_size(width, 900)
        self.driver.get("about:blank")
        self.driver.get(address)
        self.settle()

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.driver).send_keys(key).perform()
            self.settle()

    def click(self, words):
        self.click_first(f"//*[self::a or self::button][contains(., '{words}')]", By.XPATH)

    def click_first(self, selector, by=By.CSS_SELECTOR):
        link = self.driver.find_element(by, selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", link)
        link.click()
        self.settle()

    def search(self, words):
        self.press("/", words)

    def back(self):
        self.driver.back()
        self.settle()

    def settle(self):
        self.driver.execute_async_script("setTimeout(arguments[0], 20)")
        self.wait(lambda: self.all("#view[aria-busy=false]"))

    def wait(self, condition):
        WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def all(self, selector):
        """The text of each element that fits."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText ?? e.textContent)"
        return self.driver.execute_script(script, selector)

    def text(self, selector="#view"):
        return "\n".join(self.all(selector))
