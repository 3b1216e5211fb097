"""A picture that gets better the longer that it is worked on."""

from dataclasses import replace

from raster.pipeline.frame import Frame
from raster.pipeline.refine.passes import passes
from raster.pipeline.setup import Setup

_USUAL_PASSES = 64


class Refinement:
    """For a viewer, which takes a step whenever it has nothing else to do."""

    def __init__(self, setup: Setup) -> None:
        self._setup = replace(setup, options=replace(setup.options, refine=setup.options.refine or _USUAL_PASSES))
        self._passes = passes(self._setup)
        self._frames = [Frame(self._setup) for _ in range(2)]
        self.progress = float(not setup.refines_well)
        """From 0 to 1."""

    @property
    def done(self) -> bool:
        return self.progress == 1

    def step(self) -> Frame | None:
        """Does a little. Returns the picture if it has changed: the one before stays as it is until the next step."""
        if self.done or (refining := next(self._passes)) is None:
            return None
        self.progress = (refining.number + 1) / self._setup.options.refine
        return self._frames[refining.number % 2].with_pass(refining)
