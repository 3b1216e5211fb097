import threading

import numpy as np
import pygame
import pytest

import raster
from tests.viewer.interaction.fixtures import written
from tests.viewer.window.desktop import until
from viewer.interaction import events
from viewer.interaction.notices import COMPILING
from viewer.interaction.overlay import badges, kit, layout
from viewer.interaction.shot import Shot
from viewer.settings import load_settings
from viewer.window.marks import metrics_at

CLOUD = raster.Mesh(np.eye(3), [[0], [1], [2]])
SPLATS = raster.Splats(np.eye(3), np.full((3, 3), 0.1), [(0, 0, 0, 1)] * 3, np.eye(3), np.ones(3))


def columns_of(color, pixels):
    return np.nonzero(np.abs(pixels - color).max(axis=2) < 30)[1]


def test_the_window_has_the_files_size_name_and_picture(screen):
    assert screen.window.native.size == (300, 300)
    assert screen.window.native.title == "fourcubes.scene - Zoetrope"
    assert np.array_equal(screen.pixels()[60:240], screen.picture()[60:240, :, :3])
    screen.press("]", "x")
    assert screen.window.native.title == "*fourcubes.scene - Zoetrope"


def test_a_resized_window_is_filled_by_a_picture_of_its_size(screen):
    screen.resize((420, 200))
    assert np.array_equal(screen.pixels()[60:140], screen.picture()[60:140, :, :3])
    assert screen.picture().shape == (200, 420, 4)


@pytest.mark.parametrize("background", ["white", "black", "#54eb7a"])
def test_the_path_is_in_the_upper_right_corner_with_the_current_node_green(open_screen, folder, background):
    screen = open_screen(written(folder, "fourcubes"), settings=load_settings().with_flags({"background": background}))
    screen.pick("left", "leftright")
    width, height = badges.path(kit.Kit.of(metrics_at(1)), screen.selected, 2, False, 280)[:2]
    assert width <= 280 and height < 40
    spans = []
    for key in "<<>":
        inside = screen.pixels()[14 : 6 + height, 294 - width : 286]
        green, white = columns_of(kit.GREEN, inside), columns_of(kit.WHITE, inside)
        assert len(green) > 10 and len(white) > 10 and np.median(inside) < 70
        assert not ((white > green.min()) & (white < green.max())).any()
        spans.append((green.min(), green.max()))
        screen.press(key)
    assert spans[2][1] < spans[1][0] and spans[1][1] < spans[0][0]


def test_in_a_small_window_nothing_covers_the_tree(screen):
    screen.pick("left", "leftright")
    screen.press("tab")
    screen.pixels()
    _dot, panel, *others = screen.shown.pieces
    assert len(others) >= 2
    assert all(panel.block.width <= piece.left <= 300 - piece.block.width for piece in others)


def test_with_the_tree_open_a_dot_marks_the_selected_part(screen):
    screen.pick("left", "leftright")
    screen.resize((700, 300))
    for marked in (True, False):
        screen.press("tab")
        screen.wait(0.5, 0.25)
        x, y = screen.pixel("left", "leftright")
        assert (tuple(screen.pixels()[y, x]) == kit.GREEN) == marked


def test_a_long_path_fits_a_small_window_and_keeps_its_current_node(screen):
    names = tuple(f"a_rather_long_name_{number}" for number in range(200))
    for level in (0, 100, 199):
        badge = badges.path(kit.Kit.of(metrics_at(1)), names, level, False, 280)
        assert badge.width <= 280 and badge.height < 80
        assert [mark.words for mark in badge.marks if mark.color == kit.GREEN] == [names[level]]


def test_the_readout_gives_the_triangles_drawn(screen):
    def figure(unit):
        screen.pixels()
        return float(screen.words[screen.words.index(unit) - 1])

    assert figure("fps") > 0 and 0 < (triangles := figure("triangles")) <= 48
    screen.press("]", "x")
    assert figure("triangles") < triangles


@pytest.mark.parametrize(
    ("models", "kind"),
    [((CLOUD,), "points"), ((SPLATS,), "splats"), ((CLOUD, SPLATS), "primitives")],
)
def test_the_readout_names_what_it_counts(open_screen, models, kind):
    scene = raster.Scene()
    for model in models:
        scene.add(model)
    words = open_screen(scene=scene).words
    assert kind in words and "triangles" not in words


@pytest.mark.parametrize("size", [(1, 1), (17, 300), (300, 17), (90, 65)])
def test_every_sheet_can_be_drawn_in_a_tiny_window(screen, size):
    screen.resize(size)
    for key in (":", "h", "/", "u"):
        screen.press(key)
        assert screen.pixels().shape[1::-1] == size
        blocks = [piece.block for piece in screen.shown.pieces]
        assert all(min(each.box[2:]) >= 0 for block in blocks for each in (*block.marks, *block.spots))
        screen.press("esc")


def test_the_help_shows_the_users_own_keys(open_screen, folder):
    (folder / "settings.toml").write_text('[keys]\nhide = "alt+delete"')
    screen = open_screen(written(folder, "fourcubes"))
    before = screen.pixels()
    screen.press("h")
    top = screen.pixels()
    assert "Alt+Delete" in screen.words and "X" not in screen.words and (top != before).mean() > 0.5
    screen.send(events.Wheel(-3))
    assert not np.array_equal(screen.pixels(), top)
    screen.press("esc")
    assert np.array_equal(screen.pixels()[:240], before[:240])


def test_the_tree_of_100_000_nodes_draws_only_the_lines_in_sight(open_screen, folder):
    text = f"cube leaf 1 1 1  group empty  group row {'empty ' * 316}  group all leaf {'row ' * 316}"
    (folder / "big.scene").write_text(f"{text}  window w size 300 300 all")
    screen = open_screen(folder / "big.scene")
    screen.press("[", "tab")
    assert screen.state.document.row > 100_000
    assert screen.words.count("empty") < 15 and screen.spot("name", screen.state.document.row)


def test_an_error_on_reload_shows_in_the_window(screen):
    before = screen.pixels()
    screen.state.document.request.files[0].write_text("cube")
    screen.wait(30, 5)
    assert len(columns_of(kit.RED, screen.pixels())) > len(columns_of(kit.RED, before)) + 20


def test_the_window_works_while_a_kernel_compiles_and_says_why_it_waits(screen, monkeypatch):
    gate, render = threading.Event(), Shot.render

    def compiling(shot, out):
        screen.state.note_compiling()
        gate.wait()
        return render(shot, out)

    monkeypatch.setattr(Shot, "render", compiling)
    monkeypatch.setattr(layout, "_PATIENCE", 0)
    try:
        for key in ("m", "tab"):
            screen.session.handle(events.KeyDown(key))
            screen.now += 1
            screen.tick()
        until(lambda: screen.tick(0.1) or any(words.startswith(COMPILING[:5]) for words in screen.words))
        assert screen.state.shows_tree and screen.state.jobs.busy("draw")
    finally:
        gate.set()


def test_a_transparent_background_shows_as_a_chequerboard(open_screen, folder):
    settings = load_settings().with_flags({"background": "transparent"})
    corner = open_screen(written(folder, "fourcubes"), settings=settings).pixels()[:24, :24]
    assert len(np.unique(corner.reshape(-1, 3), axis=0)) == 2


def test_an_idle_window_presents_nothing_until_it_is_uncovered(screen, monkeypatch):
    screen.wait(2, 0.5)
    flips = []
    monkeypatch.setattr(screen.window, "_present", lambda _: flips.append(1))
    screen.wait(5, 0.5)
    assert flips == []
    screen.post(pygame.WINDOWEXPOSED)
    screen.settle()
    assert flips == [1]


def test_a_minimized_window_draws_nothing(open_screen, folder):
    screen = open_screen(written(folder, "fourcubes"), motion="orbit")
    screen.wait(0.2)
    screen.post(pygame.WINDOWMINIMIZED)
    screen.window.step(screen.now)
    screen.settle()
    picture = screen.state.painter.picture
    screen.wait(0.5)
    assert screen.state.painter.picture is picture
    screen.post(pygame.WINDOWRESTORED)
    screen.wait(0.1)
    assert screen.state.painter.picture is not picture


def test_all_of_the_help_fits_the_default_window(screen):
    screen.resize(load_settings().window.size)
    screen.press("h")
    assert {line.text for line in screen.state.keys.lines if screen.state.keys.caps(line.actions)} <= {*screen.words}
