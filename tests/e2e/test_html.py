"""The HTML report, in headless Chromium."""

import base64
import json
import shutil

import pytest
import sample_reports as samples
from browser import Browser
from sample_reports import SAMPLES, show, with_text

PHONE, PAPER, DESKTOP = 360, 688, 1200

every_sample = pytest.mark.parametrize("name", SAMPLES)

# Labels of a drawing that leave it, or that cover each other.
BAD_LABELS = """
[...document.querySelectorAll('.chart, .tree')].flatMap(svg => {
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll('text')]
    .map(text => [text.textContent, text.getBoundingClientRect()]).filter(([, box]) => box.width);
  const cover = (a, b) => Math.min(a.right, b.right) > Math.max(a.left, b.left) &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > a.height / 4;
  return labels.filter(([, box]) => box.left < frame.left - 1 || box.right > frame.right + 1 ||
    labels.some(([, other]) => other !== box && cover(box, other))).map(([text]) => text);
})"""

# The least contrast of any text with what lies behind it, and the page's luminance (WCAG 2).
CONTRAST = """(() => {
  const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true});
  const luminance = colours => {
    for (pen.fillStyle of ['white', ...colours]) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map(v => v / 255)
      .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const ratios = [...document.querySelectorAll('main :not(title)')]
    .filter(e => !e.childElementCount && e.textContent).map(e => {
      const ink = luminance([getComputedStyle(e)[e.tagName == 'text' ? 'fill' : 'color']]) + 0.05;
      const paper = luminance(behind(e)) + 0.05;
      return Math.max(ink / paper, paper / ink);
    });
  return [Math.min(...ratios), luminance(behind(document.body))];
})()"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    browser = Browser(program, tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def visit(gpugauge, browser, tmp_path):
    def open_report(saved):
        path = tmp_path / "report.html"
        path.write_text(show(gpugauge, saved, "html"))
        browser.emulate(DESKTOP)
        browser.open(path)
        return path

    return open_report


def each(browser, selector, member="textContent"):
    return browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.{member})")


def check_reads_well(browser):
    for width, scheme, media in (
        (DESKTOP, "light", "screen"),
        (PHONE, "dark", "screen"),
        (PAPER, "dark", "print"),
    ):
        browser.emulate(width, scheme, media)
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        assert browser.evaluate(BAD_LABELS) == []
        contrast, luminance = browser.evaluate(CONTRAST)
        assert contrast >= 4.5
        assert (luminance < 0.1) == (scheme == "dark" and media == "screen")


@every_sample
def test_it_is_one_file_that_reads_well_everywhere(browser, visit, name):
    path = visit(SAMPLES[name]())
    requests = browser.seen("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [path.as_uri()]
    assert browser.seen("Log.entryAdded") == []
    check_reads_well(browser)


@pytest.mark.parametrize("arguments", [["spec", "--list"], ["compare", "1070", "5060", "2x k40"]])
def test_catalogue_pages_read_well(gpugauge, browser, visit, arguments):
    visit(gpugauge.json(*arguments))
    check_reads_well(browser)


def test_real_report_reads_well(browser, visit, fixtures):
    visit(json.loads((fixtures / "report-version-1.json").read_text()))
    assert len(each(browser, ".chart")) == 11
    check_reads_well(browser)


def test_verdict_and_findings_come_first(browser, visit):
    visit(samples.bench())
    kinds = each(browser, "main > div, main > section", "className")
    assert kinds[:3] == ["verdict fail", "finding fail", "finding warn"]


def test_bar_is_as_long_as_its_share_of_the_peak(browser, visit):
    visit(samples.check())
    track, bar = each(browser, "td.fail .bar rect", "getBoundingClientRect().width")[:2]
    assert bar / track == pytest.approx(24 / 63, abs=0.005)


def test_axes_have_units_and_a_point_shows_its_value_on_hover(browser, visit):
    visit(samples.bench())
    charts = each(
        browser,
        ".chart",
        "querySelectorAll(`:scope > text`).values().map(t => t.textContent).toArray().join(`|`)",
    )
    units = [("GB/s", "MiB"), ("ns", "MiB"), ("GB/s", "MiB"), ("TFLOP/s", "FLOP/B")]
    for labels, (up, along) in zip(charts, units, strict=True):
        assert up in labels and along in labels

    def readings():
        return [text for text in each(browser, ".reading", shown) if text]

    shown = "getBoundingClientRect().width && e.textContent"
    assert readings() == []
    place = browser.evaluate("""(() => {
      const point = document.querySelectorAll('.chart circle')[8];
      point.scrollIntoView({block: 'center'});
      const box = point.getBoundingClientRect();
      return {x: box.x + box.width / 2, y: box.y + box.height / 2};
    })()""")
    browser.call("Input.dispatchMouseEvent", type="mouseMoved", **place)
    assert readings() == ["1 MiB: 6,000 GB/s"]


@pytest.mark.parametrize(
    ("name", "selector", "count"),
    [
        ("stress", ".chart", 5),
        ("topo", ".tree .gpu", 4),
        ("topo", ".tree .narrowest", 1),
        ("topo", "td.heat", 24),
        ("compare", "td.share", 2),
        ("fleet", ".strip rect", 4),
    ],
)
def test_drawings_are_there(browser, visit, name, selector, count):
    visit(SAMPLES[name]())
    widths = each(browser, selector, "getBoundingClientRect().width")
    assert len(widths) == count
    assert min(widths) > 0


def test_printed_page_cuts_off_no_column(browser, visit):
    visit(samples.topo(16))
    assert base64.b64decode(browser.call("Page.printToPDF")["data"]).startswith(b"%PDF")
    browser.emulate(PAPER, media="print")
    assert max(each(browser, "td, .tree", "getBoundingClientRect().right")) <= PAPER


@every_sample
def test_text_stays_text(browser, visit, name):
    markup = """"' onx="1"></title></text></svg><b>&amp;</b><!--"""
    structure = "tagName + e.getAttributeNames()"
    visit(with_text(SAMPLES[name](), "x" * len(markup)))
    plain = each(browser, "*", structure)
    visit(with_text(SAMPLES[name](), markup))
    assert each(browser, "*", structure) == plain
    assert f"{markup}1.0.0" in browser.evaluate("document.body.innerText")
