"""Pictures and text, through the encoders and an emulator, and back."""

import numpy as np
import pytest

import raster
from raster.output.blocks import GLYPHS, BlockScreen, index_in_256
from raster.output.sixel import sixel_image
from tests.viewer.terminal.emulator import CELL, Emulator, decode_sixel
from viewer.interaction.view_model import Block, Box, Piece, Plate, Text
from viewer.terminal.canvas import BlockCanvas
from viewer.terminal.capabilities import Capabilities
from viewer.terminal.image_canvas import Iterm2Canvas, KittyCanvas, SixelCanvas
from viewer.terminal.text import Page, width_of

CANVASES = {"blocks": BlockCanvas, "sixel": SixelCanvas, "kitty": KittyCanvas, "iterm2": Iterm2Canvas}
COLUMNS, ROWS = 40, 12


def opaque(rgb):
    return np.dstack([rgb, np.full(rgb.shape[:2], 255)]).astype(np.uint8)


def picture(terminal, eye):
    size = np.multiply(terminal.pixels_per_cell, (COLUMNS, ROWS)).tolist()
    scene = raster.load("models/fourcubes.scene")
    return raster.render(scene, raster.Camera.perspective(eye, (0, 0, 0)), size=size, background="#446:#cdf").color


def error(shown, wanted):
    return np.abs(shown.astype(int) - wanted[..., :3]).mean()


def test_each_shape_that_a_glyph_has_is_drawn_exactly():
    masks = np.hstack([mask.reshape(8, 4) for mask in GLYPHS.values()])
    rgba, emulator = opaque(np.where(masks[..., None], (250, 3, 77), (0, 128, 9))), Emulator(size=(len(GLYPHS), 1))
    emulator.feed(BlockScreen(len(GLYPHS), 1, True).update(rgba))
    assert error(emulator.pixels(), rgba) == 0


def test_the_nearest_of_256_colours_is_used():
    colors = np.random.default_rng(1).integers(0, 256, (1, 200, 3))
    steps = (0, 95, 135, 175, 215, 255)
    table = np.array([(r, g, b) for r in steps for g in steps for b in steps] + [(v,) * 3 for v in range(8, 239, 10)])
    distances = ((colors[0, :, None] - table) ** 2).sum(axis=2)
    emulator = Emulator(size=(200, 1))
    emulator.feed(BlockScreen(200, 1, False).update(opaque(colors), price=0))
    assert np.array_equal(((emulator.pixels()[0, ::4] - colors[0]) ** 2).sum(axis=1), distances.min(axis=1))
    assert all(
        row[index_in_256(*color) - 16] == row.min() for color, row in zip(colors[0].tolist(), distances, strict=True)
    )


@pytest.mark.parametrize("shape", [(1, 1), (6, 5), (13, 70)])
def test_sixels_decode_to_their_indices(shape):
    chance = np.random.default_rng(2)
    indices = np.repeat(chance.integers(0, 256, shape, np.uint8), chance.integers(1, 6, shape[1]), axis=1)
    palette = chance.integers(0, 256, (256, 3), np.uint8)
    assert np.abs(np.asarray(decode_sixel(sixel_image(indices, palette)[1:-2]), int) - palette[indices]).max() <= 2


@pytest.mark.parametrize("kind", CANVASES)
def test_a_moving_view_keeps_to_its_budget_ends_sharp_and_then_sends_only_what_changes(kind):
    terminal, emulator = Capabilities(kind, CELL, True), Emulator(kind, (COLUMNS + 3, ROWS + 1))
    canvas, covered = CANVASES[kind](terminal, Box(3, 0, COLUMNS, ROWS)), np.zeros((ROWS, COLUMNS), bool)
    (across, down), sizes = terminal.pixels_per_cell, []

    def shown():
        return emulator.pixels()[: ROWS * down, 3 * across :]

    for step in range(6):
        canvas.take(rgba := picture(terminal, (step, 3, -9)))
        emulator.feed(codes := canvas.draw(covered, 3000))
        sizes.append(len(codes))
    assert max(sizes[2:]) < 1.35 * 3000 and not canvas.is_sharp
    while not canvas.is_sharp:
        emulator.feed(canvas.sharpen(3000))
    assert error(shown(), rgba) < {"blocks": 2.5, "sixel": 2}.get(kind, 0.001)
    canvas.take(rgba.copy())
    assert canvas.draw(covered, 3000) == b""
    rgba[:down, :across] = 255
    canvas.take(rgba.copy())
    emulator.feed(codes := canvas.draw(covered, 3000))
    assert len(codes) < 400 and shown()[:down, :across].min() > 250
    if kind == "kitty":
        assert emulator.text().isspace()
        emulator.feed(canvas.erase())
        assert not emulator.images


@pytest.mark.parametrize("kind", CANVASES)
def test_the_picture_goes_round_text_and_fills_in_where_it_was(kind):
    terminal, emulator = Capabilities(kind, CELL, True, largest_sixel=(100, 100)), Emulator(kind, (COLUMNS, ROWS))
    canvas, covered = CANVASES[kind](terminal, Box(0, 0, COLUMNS, ROWS)), np.zeros((ROWS, COLUMNS), bool)
    covered[4:6, 10:30], (across, down) = True, terminal.pixels_per_cell
    canvas.take(rgba := picture(terminal, (2, 3, -9)))
    emulator.feed(canvas.draw(covered, 1e9))
    assert np.array_equal(~emulator.pixels().any(axis=2)[::down, ::across], covered)
    emulator.feed(canvas.draw(np.zeros_like(covered), 1e9))
    assert error(emulator.pixels(), rgba) < 2.5
    assert kind != "sixel" or max(max(image.size) for _, image in emulator.images.values()) <= 100
    emulator.feed(canvas.draw(covered, 1e9))
    assert kind != "kitty" or not emulator.pixels()[4 * down, 10 * across].any()


def test_a_change_in_a_reduced_picture_reaches_every_cell_that_it_touches():
    canvas, emulator = KittyCanvas(Capabilities("kitty", CELL, True), Box(0, 0, 3, 1)), Emulator("kitty", (3, 1))
    for middle in (255, 0):
        canvas.take(opaque(np.array([[[0] * 3, [middle] * 3, [0] * 3, [0] * 3]])))
        emulator.feed(canvas.draw(np.zeros((1, 3), bool), 1e9))
    assert not emulator.pixels().any()


def test_detail_after_a_plain_picture_is_still_sent_a_budget_at_a_time():
    canvas = Iterm2Canvas(Capabilities("iterm2", CELL, True), Box(0, 0, COLUMNS, ROWS))
    noise = np.random.default_rng(3).integers(0, 256, (ROWS * CELL[1], COLUMNS * CELL[0], 3))
    canvas.take(opaque(noise * 0))
    canvas.draw(np.zeros((ROWS, COLUMNS), bool), 1e9)
    canvas.take(opaque(noise))
    assert 0 < len(canvas.sharpen(50_000)) < 75_000


def page(*marks):
    return Page((12, 2), [Piece(Block(12, 2, marks), 0, 0)])


def words(text, left=0):
    return Text(Box(left, 0, width_of(text), 1), text, (255, 0, 0), 14)


def test_text_is_only_ever_text():
    emulator = Emulator(size=(12, 2))
    codes = page(words("a\x1b]0;x\x07\x9b\u202e\nb")).changes_from(page(), True)
    emulator.feed(codes)
    assert emulator.screen.display[0].replace("\ufffd", "").split() == ["a]0;x", "b"] and not emulator.strings


def test_wide_and_combining_characters_keep_their_cells():
    emulator, first = Emulator(size=(12, 2)), page(words("日本e\u0301ก\u0e48x"), words("語", 11))
    emulator.feed(first.changes_from(page(), False))
    assert [emulator.screen.buffer[0][x].data for x in (0, 2, 4, 5, 6, 11)] == ["日", "本", "é", "ก\u0e48", "x", " "]
    second = page(words("日本e\u0301ก\u0e48x"), Plate(Box(3, 0, 1, 1), (9, 9, 9)))
    emulator.feed(codes := second.changes_from(first, True))
    assert [emulator.screen.buffer[0][x].data for x in (0, 2, 3)] == ["日", " ", " "] and b"x" not in codes
