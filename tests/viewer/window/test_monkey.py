from raster import Frame
from tests.viewer.window.monkey import Monkey, alive
from viewer.interaction.document import Document


def test_random_use_raises_nothing_and_holds_on_to_nothing(open_screen):
    frames, documents = alive(Frame), alive(Document)
    monkey = Monkey(open_screen, seed=1)
    monkey.play(2500)
    assert monkey.surprises == []
    assert monkey.done.keys() == monkey.screen.session.actions.keys()
    assert alive(Frame) <= frames + 4 and alive(Document) <= documents + 2
