"""glTF's metallic-roughness model (the specification's appendix B), in a studio that is given by a formula."""

from raster.jit.kernel import device, kernel
from raster.jit.lanes import Floats, Triple, inline
from raster.jit.memory import load_triple
from raster.jit.simd import clamp, dot, floats, maximum, minimum, mix, normalized, triple
from raster.pipeline.layout import Job, Tile
from raster.pipeline.shade.blinn import ambient_light, position_of, sunlit, toward_lamp
from raster.pipeline.vectors import smooth_step, toward_eye

_DIELECTRIC = 0.04
"""What a non-metal reflects, head on."""
_SMOOTHEST = 0.09
"""A lamp has no size, so a smoother surface would show it only as sparkles."""
_FLOOR, _SKY, _SOFTBOX, _HAZE = 0.1, 0.42, 1.1, 0.14
"""How bright the studio is in a mirror."""


@kernel
def start_physical(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        surface = packet.surface
        packet.metallic, packet.roughness, packet.openness = (
            floats(surface.metallic),
            floats(surface.roughness),
            floats(1.0),
        )


@inline
def _fifth_power(value: Floats) -> Floats:
    return value * value * (value * value) * value


@device
def _studio(job: Job, ray: Triple, roughness: Floats) -> Floats:
    """A sky over a dark floor, a softbox over the camera's left shoulder and a panel behind on its right.

    Roughness blurs them, toward an even light.
    """
    blur = roughness * roughness
    sky = smooth_step(0.5 + dot(ray, load_triple(job.sky)) / (job.ambient * (0.3 + 1.35 * blur)))
    softbox = smooth_step(0.5 + (dot(ray, triple(-0.5, 0.55, 0.67)) - 0.9) / (0.06 + 1.6 * blur))
    panel = smooth_step(0.5 + (dot(ray, triple(0.85, 0.3, -0.43)) - 0.85) / (0.1 + 1.6 * blur))
    return mix(_FLOOR, _SKY, sky) + _HAZE * minimum(blur * 3.0, 1.0) + (softbox + panel) * _SOFTBOX / (1.0 + 5.0 * blur)  # type: ignore[no-any-return]


@kernel
def light_physically(job: Job, tile: Tile) -> None:
    for index in range(tile.packet_count):
        packet = tile.packets[index]
        normal, view, position = (
            normalized(packet.normal),
            normalized(toward_eye(job.lens, packet.x, packet.y)),
            position_of(job, packet),
        )
        metallic, roughness = clamp(packet.metallic, 0.0, 1.0), clamp(packet.roughness, _SMOOTHEST, 1.0)
        matte = packet.color * (1.0 - metallic)
        head_on = mix(triple(_DIELECTRIC, _DIELECTRIC, _DIELECTRIC), packet.color, metallic)
        alpha, to_eye = roughness * roughness, clamp(dot(normal, view), 1e-3, 1.0)
        grazing = _fifth_power(1.0 - to_eye) * (1.0 - roughness) * (1.0 - roughness)
        mirrored = mix(head_on, 1.0, grazing) * _studio(job, normal * (2.0 * to_eye) - view, roughness)
        color = (matte * ambient_light(job, normal) + mirrored * (1.0 - 0.35 * alpha)) * packet.openness
        for number in range(len(job.lamps)):
            lamp = job.lamps[number]
            toward = toward_lamp(lamp, position)
            facing, reflected = maximum(dot(normal, toward), 0.0), matte
            if lamp.color[3]:
                halfway = normalized(toward + view)
                cosine = dot(normal, halfway)
                # GGX, with Hammon's form of Smith's shadowing. A lamp's colour already holds the factor π.
                lobe = alpha / (cosine * cosine * (alpha * alpha - 1.0) + 1.0)
                visible = 0.5 / mix(2.0 * facing * to_eye + 1e-5, facing + to_eye, alpha)
                reflected += mix(head_on, 1.0, _fifth_power(1.0 - dot(view, halfway))) * (lobe * lobe * visible)
            color += load_triple(lamp.color) * reflected * (facing * sunlit(job, packet, number))
        packet.color = color
