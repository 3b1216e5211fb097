"""Sections, exploded views, x-ray, outlines and the print view, beside a plain frame of the same scene."""

import time

import raster
from benchmarks.features import milliseconds, one_mesh, orbiting, parts

SIZE = (800, 600)
SCENES = {"20k": one_mesh(20_000), "1M": one_mesh(1_000_000), "250k in 1,000 parts": parts}
ORBITS = {
    "plain": {},
    "section": {"section": "z=48%"},
    "exploded": {"explode": 0.5},
    "x-ray": {"shading": "xray"},
    "outlines": {"outlines": True},
    "print view": {"shading": "print"},
}
DRAGS = {
    "dragging the plane": lambda step: {"section": f"z={30 + step * 0.77 % 40}%"},
    "dragging it, with outlines": lambda step: {"section": f"z={30 + step * 0.77 % 40}%", "outlines": True},
    "dragging the explosion": lambda step: {"explode": 0.01 * (step + 1)},
}


def dragging(scene, options_at):
    frame = raster.render(scene, size=SIZE)
    return milliseconds(lambda step: raster.Renderer(SIZE, **options_at(step)).render(scene, frame.camera, out=frame))


def column(make):
    scene, figures = make(), {}
    orbits, drags = (
        {name: how for name, how in ways.items() if make is parts or "explo" not in name} for ways in (ORBITS, DRAGS)
    )
    for name, options in orbits.items():
        raster.render(one_mesh(100)(), size=SIZE, **options | {"explode": 0})
        start = time.perf_counter()
        raster.render(scene, size=SIZE, **options)
        first = 1000 * (time.perf_counter() - start)
        figures[name] = f"{orbiting(scene, SIZE, **options):.1f} ({first:.0f})"
    return figures | {name: f"{dragging(scene, options_at):.1f}" for name, options_at in drags.items()}


def main():
    columns = [column(make) for make in SCENES.values()]
    print("Milliseconds a frame at 800×600, orbiting unless dragging. The first frame is in brackets.\n")
    print(f"| | {' | '.join(SCENES)} |\n|---|{'--:|' * len(SCENES)}")
    for name in columns[-1]:
        print(f"| {name} | {' | '.join(each.get(name, '') for each in columns)} |")
