"""Wide characters and accents take the columns that a terminal gives them."""

import json
import unicodedata

import pytest
import sample_reports as samples

# Each comes with the columns that it takes, by Unicode's annexes 11 and 51.
NAMES = {
    "摩尔线程显卡": 12,
    "ノード\N{ROCKET}": 8,
    unicodedata.normalize("NFD", "éèêñ한글"): 8,
    "\N{WOMAN}\N{ZERO WIDTH JOINER}\N{PERSONAL COMPUTER}\N{HEAVY BLACK HEART}\ufe0f": 4,
}


def shown_with(gpugauge, fixtures, name, place):
    if place == "file":
        for stem in (name, "other"):
            (gpugauge.folder / f"{stem}.txt").write_text((fixtures / "logs/stream.txt").read_text())
        return gpugauge("compare", f"{name}.txt", "other.txt").out
    saved = samples.report(
        "check", devices=[samples.gpu(i, samples.main_figures()) for i in range(3)]
    )
    saved["devices"][0][place] = name
    return gpugauge("show", "-", input=json.dumps(saved)).out


@pytest.mark.parametrize("place", ["name", "host", "file"])
@pytest.mark.parametrize(("name", "columns"), NAMES.items())
def test_layout_is_that_of_plain_letters_as_wide(gpugauge, fixtures, name, columns, place):
    plain = "Q" * columns
    expected = shown_with(gpugauge, fixtures, plain, place)
    assert plain in expected
    assert shown_with(gpugauge, fixtures, name, place).replace(name, plain) == expected


def test_long_wide_name_wraps_within_the_screen(gpugauge, fixtures):
    text = shown_with(gpugauge, fixtures, "显" * 100, "name")
    assert text.count("显") >= 100
    assert max(len(line) + line.count("显") for line in text.splitlines()) <= 80
