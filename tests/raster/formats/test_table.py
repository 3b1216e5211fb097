"""The scanner under the text formats."""

import random

import numpy as np
import pytest

from raster.formats.common import table
from raster.formats.source import Source


def scanned(text):
    return table.scan(Source("a.txt", data=text.encode()))


def test_numbers_agree_with_pythons():
    rng = random.Random(1)
    forms = ("{:f}", "{:e}", "{:+.3E}", "{:.25f}", "{!r}", "{:.0f}.", "{:030.4f}")
    words = [rng.choice(forms).format(rng.uniform(-1, 1) * 10 ** rng.randint(-40, 40)) for _ in range(5000)]
    words += ["1e308", "1e999", "-1e999", "1e-999", "0e999", ".5", "-.5e1", "nan", "-inf", "Infinity"]
    expected = np.array(list(map(float, words)))
    found, finite = scanned(" ".join(words)).values, np.isfinite(expected)
    assert np.array_equal(np.isfinite(found), finite)
    np.testing.assert_allclose(found[finite], expected[finite], rtol=5e-16)


@pytest.mark.parametrize("word", ["1.#INF", "-1.#IND00", "1.#QNAN0", "nan(ind)"])
def test_windows_spellings_of_what_is_not_finite(word):
    assert np.isfinite(scanned(f"1 {word} 2").values).tolist() == [True, False, True]


@pytest.mark.parametrize("word", ["1e", "1.2.3", "-", ".", "0x10", "12mm", "information", "nano", "1-2"])
def test_a_word_ends_a_rows_numbers(word):
    found = scanned(f"7 {word} 8")
    assert (found.values.tolist(), found.wordy.tolist()) == ([7], [1])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", " \n", "   \r\n"])
def test_rows_do_not_depend_on_where_the_text_is_divided(monkeypatch, end):
    text = "".join(f"v {n} \\{end}{n} {n}.5{end}# {n}{end}{end}" for n in range(300))
    for chunk in (7, 64, 1000):
        monkeypatch.setattr(table, "_CHUNK", chunk)
        found = scanned(text)
        assert found.columns(found.rows("v"), 3, "").tolist() == [[n, n, n + 0.5] for n in range(300)]
        assert found.line_number(299) == 1 + 4 * 299
