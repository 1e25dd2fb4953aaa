"""Chromium and Firefox behind one small interface. Playwright cannot drive Debian's Firefox, so Marionette does."""

import base64
from contextlib import contextmanager

from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import sync_playwright

from tests.programs import program


class Browser:
    """`js` evaluates an expression, in which `$` and `$$` find the first and all matches of a selector."""

    HELPERS = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"

    def text(self, selector):
        """What is shown of the first match."""
        return self.js(f"$({selector!r})?.checkVisibility() ? $({selector!r}).innerText : ''")

    def box(self, selector):
        return self.js(f"$({selector!r}).getBoundingClientRect().toJSON()")

    def middle(self, selector):
        """Where to point at the first match, once it has been brought into sight."""
        if self.js(f"$({selector!r}).matches('#diagram *')"):
            self.js("$('#diagram').scrollIntoView({block: 'nearest'})")
            box, pane = self.box(selector), self.box("#diagram")
            self.js(f"$('#diagram').scrollBy({box['x'] - pane['x'] - 100}, {box['y'] - pane['y'] - 100})")
        else:
            self.js(f"$({selector!r}).scrollIntoView({{block: 'nearest'}})")
        box = self.box(selector)
        return round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2)

    def click(self, selector):
        self.drag(self.middle(selector))


class Chromium(Browser):
    @classmethod
    @contextmanager
    def launched(cls, folder):
        offline = ["--disable-gpu", "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=program("chromium"), args=offline)
            yield cls(browser.new_page(has_touch=True))
            browser.close()

    def __init__(self, page):
        self.page, self.complaints = page, []
        for event in ("console", "pageerror", "dialog"):  # which also tell of any request that the page's policy stops
            page.on(event, lambda what: self.complaints.append(str(what)))

    def open(self, path, size, dark):
        self.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
        self.page.emulate_media(color_scheme="dark" if dark else "light")
        self.page.goto(path.as_uri())

    def js(self, expression):
        return self.page.evaluate(f"() => {{ {self.HELPERS} return {expression}; }}")

    def point(self, place):
        self.page.mouse.move(*place)

    def drag(self, start, end=None):
        self.point(start)
        self.page.mouse.down()
        self.point(end or start)
        self.page.mouse.up()

    def tap(self, place):
        self.page.touchscreen.tap(*place)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def screenshot(self):
        return self.page.screenshot()

    def printed(self):
        return self.page.pdf(format="A4")


class Firefox(Browser):
    complaints = ()

    @classmethod
    @contextmanager
    def launched(cls, folder):
        options = {"headless": True, "prefs": {"network.dns.disabled": True}, "gecko_log": str(folder / "gecko.log")}
        driver = Marionette(app="fxdesktop", bin=program("firefox-esr"), port=0, workspace=str(folder), **options)
        try:
            driver.start_session()
            yield cls(driver)
        finally:
            driver.cleanup()

    def __init__(self, driver):
        self.driver = driver

    def open(self, path, size, dark):
        """A window cannot be as narrow as a phone, so the page's own frame within it is sized."""
        self.driver.set_window_rect(width=1400, height=1000)
        self.driver.set_pref("layout.css.prefers-color-scheme.content-override", 0 if dark else 1)
        with self.driver.using_context("chrome"):
            frame = "flex: none; width: {0}px; max-width: {0}px; height: {1}px; max-height: {1}px".format(*size)
            self.driver.execute_script("gBrowser.selectedBrowser.style.cssText = arguments[0]", [frame])
        self.driver.navigate(path.as_uri())

    def js(self, expression):
        return self.driver.execute_script(f"{self.HELPERS} return {expression};")

    def point(self, place):
        self._pointer("mouse", place).perform()

    def drag(self, start, end=None):
        self._pointer("mouse", start).pointer_down().pointer_move(*end or start, duration=0).pointer_up().perform()

    def tap(self, place):
        self._pointer("touch", place).pointer_down().pointer_up().perform()

    def press(self, *keys):
        named = {"ArrowLeft": Keys.ARROW_LEFT, "ArrowRight": Keys.ARROW_RIGHT}
        codes = [named.get(key) or getattr(Keys, key.upper(), key) for key in keys]
        self.driver.actions.sequence("key", "keyboard").send_keys(codes).perform()

    def screenshot(self):
        return self.driver.screenshot(format="binary", full=False)

    def printed(self):
        a4 = {"page": {"width": 21, "height": 29.7}, "shrinkToFit": False}
        return base64.b64decode(self.driver._send_message("WebDriver:Print", a4, key="value"))

    def _pointer(self, kind, place):
        return self.driver.actions.sequence("pointer", kind, {"pointerType": kind}).pointer_move(*place, duration=0)
