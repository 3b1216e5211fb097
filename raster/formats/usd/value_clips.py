"""Value clips that are named by a template, such as frame.###.usd."""

import re
from collections.abc import Callable
from itertools import filterfalse
from typing import Any

import numpy as np
from pxr import Sdf, Vt

from raster.formats.common.budget import NODE_BYTES, Budget

_HASHES = re.compile(r"(#+)(?:\.(#+))?")


def spell_out_templates(layer: Any, exists: Callable[[str], bool], budget: Budget) -> bool:
    """Lists their files, which OpenUSD would otherwise look for by itself. Returns whether the layer has any clips."""
    paths, has_clips = list[Any](), False
    layer.Traverse(Sdf.Path.absoluteRootPath, paths.append)
    for path in filterfalse(Sdf.Path.ContainsPropertyElements, paths):
        if (prim := layer.GetPrimAtPath(path)) and prim.HasInfo("clips"):
            sets = prim.GetInfo("clips")
            for clips in sets.values():
                if isinstance(clips, dict) and (template := clips.pop("templateAssetPath", None)) is not None:
                    clips.update({} if "assetPaths" in clips else _listed(str(template), clips, exists, budget))
            prim.SetInfo("clips", sets)
            has_clips = True
    return has_clips


def _listed(template: str, clips: dict[str, Any], exists: Callable[[str], bool], budget: Budget) -> dict[str, Any]:
    start, end, stride = (float(clips.get(f"template{name}", 1)) for name in ("StartTime", "EndTime", "Stride"))
    if not (hashes := _HASHES.search(template)) or not stride > 0 or not end >= start:
        return {}
    count = int((end - start) / stride + 1e-6) + 1
    budget.spend(20 * NODE_BYTES * count, "its value clips")
    decimals = len(hashes[2] or "")
    width = len(hashes[1]) + decimals + bool(decimals)
    names = {
        time: f"{template[: hashes.start()]}{time:0{width}.{decimals}f}{template[hashes.end() :]}"
        for time in (start + stride * np.arange(count)).tolist()
    }
    times, offset = [time for time, name in names.items() if exists(name)], clips.get("templateActiveOffset", 0)
    return {
        "assetPaths": Sdf.AssetPathArray([names[time] for time in times]),
        "times": Vt.Vec2dArray([(time, time) for time in times]),
        "active": Vt.Vec2dArray([(time + offset, place) for place, time in enumerate(times)]),
    }
