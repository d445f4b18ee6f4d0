"""The explorer's own process, and a headless Chromium that uses it as a person would."""

import contextlib
import re
import shutil
import subprocess
import sys

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# Playwright's own flags already turn off the browser's background networking.
_FLAGS = ["--disable-gpu", "--disable-quic"]
_MODEL = "const model = (name) => Bokeh.documents[0].get_model_by_name(name)"
_ANSWERED = (
    "model('reply').tags[0] == JSON.parse(model('request').tags[0] ?? '{\"serial\": 0}').serial"
)


@contextlib.contextmanager
def explorer(*arguments):
    """Run `nearkin explore` on a free port, and yield its address."""
    command = [sys.executable, "-c", "from nearkin.cli import main; main()", "explore"]
    with subprocess.Popen(
        [*command, *map(str, arguments), "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield re.search(r"http://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@contextlib.contextmanager
def visit(address):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)
        yield Visitor(browser.new_page(viewport={"width": 1060, "height": 860}), address)
        browser.close()


class Visitor:
    def __init__(self, page, address):
        self.page, self.urls, self.errors = page, [], []
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.goto(address)
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        self.settle()

    def run(self, script, argument=None):
        """Evaluate an expression, in which `model(name)` is one of the page's models."""
        return self.page.evaluate(f"(argument) => {{{_MODEL}; return {script}}}", argument)

    def wait_for_reply(self, condition="true"):
        script = f"() => {{{_MODEL}; return {_ANSWERED} && {condition}}}"
        self.page.wait_for_function(script, timeout=120_000)

    def settle(self):
        """Wait until every change is answered and nothing is in draft."""
        self.wait_for_reply("model('reply').tags[1]")

    def data(self, source, column):
        return self.run(f"Array.from(model('{source}').data['{column}'])")

    def pixel(self, x, y):
        """Where a place on the map is on the screen."""
        return self.run(
            """((view) => {
                const {left, top} = view.el.getBoundingClientRect(), {x_scale, y_scale} = view.frame
                return [left + x_scale.compute(argument[0]), top + y_scale.compute(argument[1])]
            })(Bokeh.index.get_one(model('map')))""",
            [x, y],
        )

    def click(self, x, y):
        self.page.mouse.click(*self.pixel(x, y))
        self.settle()

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(*end), steps=5)
        self.page.mouse.up()
        self.settle()

    def slide(self, name, steps):
        """Move a slider by its arrow keys."""
        handle = self.page.get_by_role("slider").nth(["k", "p"].index(name))
        for _ in range(abs(steps)):
            handle.press("ArrowRight" if steps > 0 else "ArrowLeft")
        self.settle()

    def choose(self, menu, label):
        self.page.get_by_label(menu).select_option(label=label)
        self.settle()
