"""A session as the whole of a program: it ends with every file finished and no edit lost, however it ends."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from raster.errors import ModelWarning
from viewer.interaction.document import Request
from viewer.interaction.reporter import Reporter
from viewer.interaction.session import Session
from viewer.settings import Settings

_SWITCH_INTERVAL = 0.0003
"""Python's own 5 ms would be paid at every stage of every frame while another thread is busy."""


@contextmanager
def running(
    request: Request, settings: Settings, motion: str | None = None, reporter: Reporter | None = None
) -> Iterator[Session]:
    """Close the front end inside this, so that it is gone while a GIF is finished."""
    heard: list[str] = []
    with responsive_threads(), _hearing_warnings(heard.append):
        session = Session(request, settings, motion, reporter)
        session.state.notices.heard = heard
        try:
            yield session
            session.finish()
        finally:
            session.close()


@contextmanager
def responsive_threads() -> Iterator[None]:
    before = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


@contextmanager
def _hearing_warnings(tell: Callable[[str], object]) -> Iterator[None]:
    """Tells what readers warn of, from any thread and at every reload, and passes it on as before."""
    with warnings.catch_warnings():
        show = warnings.showwarning

        def hear(message: Warning | str, category: type[Warning], *rest: Any, **named: Any) -> None:
            if issubclass(category, ModelWarning):
                tell(str(message))
            show(message, category, *rest, **named)

        warnings.showwarning = hear
        warnings.simplefilter("always", ModelWarning)
        yield
