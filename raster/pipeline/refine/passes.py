"""The passes of a refined picture, in a fixed order."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from raster.arrays import Array
from raster.jit.struct import Struct
from raster.jit.types import LANES
from raster.options import Size
from raster.pipeline.canvas import Canvas
from raster.pipeline.cull.run import Selection
from raster.pipeline.light.sampling import radical_inverse
from raster.pipeline.light.surroundings import surroundings_of
from raster.pipeline.refine.directions import probe_directions
from raster.pipeline.refine.film import Film, develop, new_film
from raster.pipeline.refine.probes import DrawnProbe, draw_probe, probes_record
from raster.pipeline.setup import Setup
from raster.pipeline.shade.shadings import LIT_SHADINGS
from raster.pipeline.surfaces import surfaces_of
from raster.pipeline.tiles.step import Step
from raster.pipeline.view import View, view_of
from raster.scene.measure import enclosure

_PROBES_PER_PASS, _PROBES_REMEMBERED = 3, 6
_STEADY_PASSES = 4
"""The first are multisampled, so that edges are smooth from the start. The rest shift one sample about the pixel."""
_PASSES_TO_TRUST = 16
_SHIFTED_FOOTPRINT = 0.15
_SURVEY_SIDE = 96
_DIMMEST, _LEAST_LIGHT = 0.68, 0.006
"""Under the default light: the least share of it that pixels keep on average, and that any gets before that."""


@dataclass(frozen=True)
class Pass:
    view: View
    samples: int
    probes: list[DrawnProbe]
    number: int
    trust: float
    adaptation: float | None
    films: dict[str, Film]

    def uniforms(self) -> dict[str, Struct]:
        return {"probes": probes_record(self.probes, self.view)}

    def develop(self, picture: str, glare: float) -> Step:
        """The step that adds this pass to one of the pictures that are being refined."""
        if picture not in self.films:
            self.films[picture] = new_film(self.view.size)
        film = self.films[picture]
        film.passes, film.trust, film.glare = self.number + 1, self.trust, glare
        film.adaptation, film.least_light = self.adaptation or 1, _LEAST_LIGHT if self.adaptation else 0
        return Step(develop, film, everywhere=True)


def passes(setup: Setup) -> Iterator[Pass | None]:
    """None after each probe, so that whoever waits can do something else meanwhile."""
    options, films = setup.options, dict[str, Film]()
    is_lit = options.shading in LIT_SHADINGS and any(traits.is_lit for traits in surfaces_of(setup.flat.tree).traits)
    box = _seen_box(setup) if is_lit else None
    recent: deque[DrawnProbe] = deque(maxlen=_PROBES_REMEMBERED)
    # Under light that was chosen, the exposure is the user's to choose too.
    adaptation = None if options.environment or setup.lights is not None else 1.0
    for number in range(options.refine):
        if box is not None:
            surroundings, places = surroundings_of(setup), _PROBES_PER_PASS * number + np.arange(_PROBES_PER_PASS)
            for direction, radiance, solid_angle in zip(
                *probe_directions(surroundings.environment, places), strict=True
            ):
                toward = direction @ surroundings.from_world
                recent.append(draw_probe(setup, box, toward, radiance * surroundings.gain, solid_angle, recent))
                yield None
        is_steady = options.samples > 1 and (number < _STEADY_PASSES or options.refine < 4 * _STEADY_PASSES)
        # Splats and a cloud's eye-dome lighting are not averaged, and would shake.
        is_steady |= not {"splats", "points"}.isdisjoint(surfaces_of(setup.flat.tree).kinds)
        across, down = (0.0 if is_steady else radical_inverse(np.array(number + 1), base) - 0.5 for base in (2, 3))
        view = view_of(setup.flat, setup.camera, options.size, (float(across), float(down), *options.size))
        if not is_steady:
            view.lens.footprint = _SHIFTED_FOOTPRINT
        trust = min((number + 1) / _PASSES_TO_TRUST, 1)
        yield Pass(
            view, options.samples if is_steady else 1, [*recent][-_PROBES_PER_PASS:], number, trust, adaptation, films
        )
        adaptation = adaptation and _adapted(adaptation, films["picture"])


def _adapted(adaptation: float, film: Film) -> float:
    """As an eye does indoors, so that a room does not go black when the view comes to rest."""
    visibility, count = film.visibilities.reshape(-1, 2, LANES).sum(axis=(0, 2), dtype=float)
    return min(max(adaptation * (_DIMMEST * count / visibility if visibility else 1), 1), 2 / _LEAST_LIGHT)


def _seen_box(setup: Setup) -> Array:
    """(2, 3) round what is in view, with room to spare, so that a close-up gets sharp shadows."""
    width, height = setup.options.size
    camera = replace(setup.camera, size=None, aspect=setup.camera.aspect or width / height)
    size: Size = _SURVEY_SIDE, _SURVEY_SIDE
    depth, whole = np.full(size, np.inf, np.float32), enclosure(setup.flat)
    with Canvas(setup.flat, view_of(setup.flat, camera, size), Selection(setup.options.cull), threads=1) as canvas:
        canvas.run(1, [*canvas.scan_all(), *canvas.front(), *canvas.write({"depth": depth})])
    y, x = np.nonzero(np.isfinite(depth))
    if len(y) < _SURVEY_SIDE:
        return whole
    points = camera.unproject(np.column_stack([x, y]) + 0.5, depth[y, x], size)
    spare = np.ptp(points, axis=0).max()
    return np.array(
        [np.maximum(points.min(axis=0) - spare, whole[0]), np.minimum(points.max(axis=0) + spare, whole[1])]
    )
