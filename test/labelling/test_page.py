"""The page in a real browser. What counts is what ends up in labels.csv."""

import math
import signal
import subprocess
import sys

import pytest

from har_nodes.recordings.labels import read_labels
from har_nodes.recordings.skeleton_files import write_skeletons
from har_nodes.simulation import scripts
from support.labelling import open_browser, serve_demo

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

#: The end of the demo's walk, at the 10 Hz of `serve_demo`.
WALKED = next(math.ceil(10 * x.end) / 10 for _, x in scripts.demo().labels() if x.label == "walk")


@pytest.fixture(scope="module")
def browser():
    if not (browser := open_browser()):
        pytest.skip("chromium and chromedriver are not on PATH")
    yield browser
    browser.quit()


class Page:
    def __init__(self, browser, url, folder):
        self.browser, self.folder = browser, folder
        browser.get(url)
        self.wait(lambda: self.texts("#suggestions .bar") and not self.texts("#progress")[0])

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def wait(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.browser, 60, 0.02).until(lambda _: condition())

    def press(self, *keys):
        self.find("body").send_keys(*keys)

    def mouse(self, lane, start, end=None, twice=False):
        """Click in a lane at a time in the demo, or drag from it to another."""
        self.browser.execute_async_script("requestAnimationFrame(arguments[0])")
        element = self.find(lane)
        pixels = element.size["width"] / 19.9
        actions = webdriver.ActionChains(self.browser, duration=0)
        actions.move_to_element_with_offset(element, round((start - 9.95) * pixels), 0)
        if end is not None:
            actions.click_and_hold().move_by_offset(round((end - start) * pixels), 0).release()
        else:
            actions.double_click() if twice else actions.click()
        actions.perform()

    def saved(self):
        self.wait(lambda: self.texts("#saving") == ["Saved"])
        rows = read_labels(self.folder)
        return [(r.subject, r.track, r.label, round(r.start, 1), round(r.end, 1)) for r in rows]


def test_suggestions_are_accepted_and_fixed_by_keyboard(browser, tmp_path):
    with serve_demo(tmp_path, "7") as server:
        page = Page(browser, server.url, tmp_path)
        assert page.texts("#suggestions .bar") == ["stand", "walk", "sit_down", "sit"]
        page.press("na")
        assert page.saved() == [("7", 1, "walk", 2.0, WALKED)]

        second = Keys.SHIFT + Keys.RIGHT + Keys.NULL
        page.press(Keys.ESCAPE, second, "i", second, Keys.RIGHT, "o1")
        walks = [("7", 1, "walk", 2.0, 3.0), ("7", 1, "walk", 4.1, WALKED)]
        assert page.saved() == [walks[0], ("7", 1, "weld", 3.0, 4.1), walks[1]]
        page.press(Keys.DELETE)
        assert page.saved() == walks
        page.press("zzz", Keys.DOWN, "A")
        assert [row[1:3] for row in page.saved()] == [
            (2, label) for label in ("stand", "wave", "stand", "fall")
        ]


def test_rows_are_made_and_resized_by_mouse_once_the_subject_is_named(browser, tmp_path):
    with serve_demo(tmp_path) as server:
        page = Page(browser, server.url, tmp_path)
        page.mouse("#rows", 12, 15)
        page.find("#palette button").click()
        page.wait(lambda: page.texts("#saving") == ["Not saved: name the subject"])
        page.find("#subject").send_keys("Night shift", Keys.ENTER)
        assert page.saved() == [("night shift", 1, "weld", 12.0, 15.0)]
        page.mouse("#rows", 14.94, 17)
        # On a busy machine two clicks may be too far apart to count as a double click.
        page.wait(lambda: page.mouse("#suggestions", 5, twice=True) or len(page.saved()) == 2)
        assert [row[2:] for row in page.saved()] == [("walk", 2.0, WALKED), ("weld", 12.0, 17.0)]


def test_labels_stay_text(browser, tmp_path):
    old, new = "<img src=x>", "<b>café</b>"
    (tmp_path / "labels.csv").write_text(
        f"recording,subject,label,start,end,track\ndemo.csv,<i>1</i>,{old},5,9,1\n"
    )
    with serve_demo(tmp_path) as server:
        page = Page(browser, server.url, tmp_path)
        page.press("l")
        browser.switch_to.active_element.send_keys(new, Keys.ENTER)
        assert [row[:3] for row in page.saved()] == [("<i>1</i>", 1, new), ("<i>1</i>", 1, old)]
        page.wait(lambda: page.texts("#rows .bar") == [old, new])
        assert not page.texts("img, b, i")


def test_the_command_plays_a_recording_and_saves_the_models_suggestions(browser, tmp_path):
    write_skeletons(tmp_path / "take.csv", scripts.take("fall").skeletons())
    command = [sys.executable, "-m", "har_nodes", "label", "take.csv", "--no-browser"]
    with subprocess.Popen([*command, "--subject", "3"], cwd=tmp_path, stdout=-1, text=True) as har:
        try:
            page = Page(browser, har.stdout.readline().strip(), tmp_path)
            picture = "return document.getElementById('stage').toDataURL()"
            page.wait(lambda: page.find("#stage").get_attribute("data-time"))
            first = browser.execute_script(picture)
            page.press(" ")
            page.wait(lambda: browser.execute_script(picture) != first)
            page.press(" A")
            assert ("3", 1, "fall") in [row[:3] for row in page.saved()]
        finally:
            har.send_signal(signal.SIGINT)
    assert har.returncode == 0
