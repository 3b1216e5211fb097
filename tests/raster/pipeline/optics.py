"""glTF's material model in plain numpy, from the specification and its extensions, and ways to measure ours."""

import numpy as np

import raster
from raster.scene.primitives import sphere
from tests.raster.pipeline.scenes import byte, linear, scene_of, square

X, Y, Z = np.eye(3)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def leaning(degrees, around=0):
    """From +z, toward +x turned by `around` degrees toward +y."""
    tilt, turn = np.radians([degrees, around])
    return np.array([np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), np.cos(tilt)])


def encoded(*light):
    """Linear light as a material's colour."""
    return tuple(byte(np.broadcast_to(light, 3)) / 255)


def panorama_directions(height):
    """Of each pixel of an equirectangular picture, and its solid angle."""
    rows, columns = np.indices((height, 2 * height)) + 0.5
    down, around = rows / height * np.pi, (columns / height - 1) * np.pi
    directions = np.stack([np.sin(down) * np.cos(around), np.cos(down), np.sin(down) * np.sin(around)], axis=-1)
    return directions, np.sin(down) * (np.pi / height) ** 2


def write_hdr(path, radiance, height=128):
    """From a function of (…, 3) directions."""
    directions = panorama_directions(height)[0]
    light = np.broadcast_to(radiance(directions), directions.shape)
    exponents = np.frexp(light.max(axis=2, keepdims=True) * 1.002)[1]
    rgbe = np.dstack([np.round(np.ldexp(light, 8 - exponents)), exponents + 128]).astype(np.uint8)
    path.write_bytes(b"#?RADIANCE\n\n-Y %d +X %d\n" % (height, 2 * height) + rgbe.tobytes())
    return path


def compass(directions):
    """An environment whose colour tells the direction."""
    return 0.5 + 0.4 * directions


def seen(scene, view=Z, **options):
    """The bytes of the origin, looked at from a direction, with no tone curve."""
    camera = raster.Camera.orthographic(5 * np.asarray(view), (0, 0, 0), up=(0.01, 1, 0.02), height=0.09)
    return raster.render(scene, camera, size=9, **{"tone_map": "none", **options}).color[4, 4, :3].astype(float)


def under_lamp(light, view=Z, **material):
    """A square that faces +z, with u along x, and no other light."""
    return seen(scene_of(square(**material), lights=[light]), view, ambient=0)


def assert_light(found, expected, within=2):
    """Bytes against linear light."""
    wanted = np.broadcast_to(byte(np.clip(expected, 0, 1)), np.shape(found))
    assert np.abs(found - wanted).max() <= within, f"{np.round(found)} is not {wanted.round(1)}"


def schlick(f0, f90, cosine):
    return f0 + (f90 - f0) * (1 - cosine[..., None]) ** 5


def ggx(view, light, roughness, anisotropy=0, grain=X):
    """D · V about +z, as KHR_materials_anisotropy widens appendix B's."""
    across = roughness**2
    alphas = np.array([across + (1 - across) * anisotropy**2, across, 1])
    frame = np.array([grain, np.cross(Z, grain), Z]).T
    view, light = view @ frame, light @ frame
    density = 1 / (np.pi * alphas.prod() * ((unit(view + light) / alphas) ** 2).sum(axis=-1) ** 2)
    masking = light[..., 2] * np.linalg.norm(view * alphas) + view[2] * np.linalg.norm(light * alphas, axis=-1)
    return density * 0.5 / masking


def hemisphere(rings=200):
    """Directions about +z, and the solid angle of each times its cosine."""
    tilts, turns = (np.indices((rings, 2 * rings)).reshape(2, -1) + 0.5) * [[np.pi / 2 / rings], [np.pi / rings]]
    directions = np.column_stack([np.sin(tilts) * np.cos(turns), np.sin(tilts) * np.sin(turns), np.cos(tilts)])
    return directions, np.sin(tilts) * np.cos(tilts) * np.pi**2 / 2 / rings**2


LIGHTS, WEIGHTS = hemisphere()


def specular(view, light, roughness, f0, f90=1.0, **grain):
    """The BRDF, with what one bounce loses given back in proportion to f0 (Turquin, 2019)."""
    kept = ggx(view, LIGHTS, roughness) @ WEIGHTS
    fresnel = schlick(np.broadcast_to(f0, 3), f90, unit(view + light) @ view)
    return fresnel * ggx(view, light, roughness, **grain)[..., None] * (1 + np.multiply(f0, 1 / kept - 1))


def specular_albedo(view, roughness, f0, f90=1.0):
    return WEIGHTS @ specular(view, LIGHTS, roughness, f0, f90)


def brdf(view, light, base, metallic=0.0, roughness=0.5, f0=0.04, f90=1.0, **grain):
    """What a non-metal's surface does not reflect is scattered by its base."""
    diffuse = np.multiply(base, 1 - specular_albedo(view, roughness, f0, f90).max()) / np.pi
    dielectric = diffuse + specular(view, light, roughness, f0, f90, **grain)
    return dielectric * (1 - metallic) + specular(view, light, roughness, base, **grain) * metallic


def charlie(view, light, roughness):
    """KHR_materials_sheen's lobe, with the simpler of its two visibilities."""
    alpha = roughness**2
    density = (2 + 1 / alpha) * np.maximum(1 - unit(view + light)[..., 2] ** 2, 0) ** (0.5 / alpha) / (2 * np.pi)
    return density / (4 * (view[2] + light[..., 2] - view[2] * light[..., 2]))


def thin_film(nanometres, film_ior, base_ior):
    """The linear sRGB that a film reflects head on: Airy's formula, summed over the spectrum.

    The eye's response is the fit of Wyman, Sloan and Shirley (2013).
    """
    waves = np.arange(380.0, 780)

    def lobe(centre, below, above):
        return np.exp(-0.5 * ((waves - centre) / np.where(waves < centre, below, above)) ** 2)

    x = 1.056 * lobe(599.8, 37.9, 31.0) + 0.362 * lobe(442.0, 16.0, 26.7) - 0.065 * lobe(501.1, 20.4, 26.2)
    y = 0.821 * lobe(568.8, 46.9, 40.5) + 0.286 * lobe(530.9, 16.3, 31.1)
    z = 1.217 * lobe(437.0, 11.8, 36.0) + 0.681 * lobe(459.0, 26.0, 13.8)
    rgb = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]]) @ [x, y, z]
    top, bottom = (1 - film_ior) / (1 + film_ior), (film_ior - base_ior) / (film_ior + base_ior)
    delayed = bottom * np.exp(4j * np.pi * film_ior * nanometres / waves)
    return rgb @ np.abs((top + delayed) / (1 + top * delayed)) ** 2 / rgb.sum(axis=1)


def ball(sides=96, **material):
    """Of radius 1, with u along x."""
    mesh = sphere(sides)
    uv = mesh.vertices[:, :2] + 0.5
    return raster.Mesh(mesh.vertices * 2, mesh.faces, mesh.vertices, uv, material=raster.Material(**material))


def ball_normals(side):
    """Of a ball that fills a picture, in camera space; and where it is not too near its rim."""
    y, x = (np.indices((side, side)) + 0.5) * 2 / side - 1
    return np.dstack([x, -y, np.sqrt(np.maximum(1 - x * x - y * y, 0))]), np.hypot(x, y) < 0.9


def light_of(frame):
    return linear(frame.color[..., :3])
