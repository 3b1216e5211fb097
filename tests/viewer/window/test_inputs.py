import pygame

from viewer.paths import MODELS


def test_ctrl_counts_for_a_click_that_came_while_it_was_down(screen):
    position = screen.pixel("top", "topbottom")
    screen.post_key(pygame.KEYDOWN, pygame.K_LCTRL, pygame.KMOD_LCTRL | pygame.KMOD_NUM)
    screen.post(pygame.MOUSEBUTTONDOWN, button=1, pos=position)
    screen.post(pygame.MOUSEBUTTONUP, button=1, pos=position)
    screen.post_key(pygame.KEYUP, pygame.K_LCTRL)
    screen.settle()
    assert screen.selected == ("grid", "top", "topbottom")


def test_a_held_key_repeats_steps_but_not_switches(screen):
    for key in (pygame.K_RIGHTBRACKET, pygame.K_TAB):
        for kind in (pygame.KEYDOWN, pygame.KEYDOWN, pygame.KEYUP):
            screen.post_key(kind, key)
    screen.settle()
    assert screen.selected == ("grid", "left", "leftright") and screen.state.shows_tree


def test_the_keypad_and_other_alphabets_work(screen):
    screen.post_key(pygame.KEYDOWN, pygame.K_KP5)
    screen.post_key(pygame.KEYDOWN, ord("ь"), unicode="ь", scancode=pygame.KSCAN_M)
    screen.wait(0.5, 0.25)
    assert screen.state.camera.is_orthographic and screen.state.options().shading == "gouraud"


def test_files_dropped_together_make_one_scene(screen):
    for name in ("cube.dat", "pyramid.dat"):
        screen.post(pygame.DROPFILE, file=str(MODELS / name))
    screen.settle()
    assert screen.window.native.title == "cube.dat, pyramid.dat - Zoetrope"


def test_mouse_look_hides_the_cursor_until_the_focus_goes(screen):
    screen.press("l")
    assert pygame.mouse.get_relative_mode()
    screen.post(pygame.WINDOWFOCUSLOST)
    screen.settle()
    assert not pygame.mouse.get_relative_mode()
