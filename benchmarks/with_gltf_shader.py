"""A glTF viewer on llvmpipe: five maps, GGX by the split sum, our studio, and Neutral tone mapping.

Each material's shader holds only what it uses. Filtering is trilinear, which is cheaper than our anisotropic kind.
"""

import functools

import numpy as np
from PIL import Image

from benchmarks.with_llvmpipe import projection
from raster.options import Options
from raster.pipeline.bilinear import FIXED
from raster.pipeline.light.albedo import GRAZING, LOST
from raster.pipeline.light.environment import STUDIO, environment_named
from raster.pipeline.light.prefilter import LEVEL_OF_ROUGHNESS
from raster.srgb import to_linear

_MAPS = ("texture", "metallic_roughness_map", "normal_map", "occlusion_map", "emissive_map")
_SRGB8_ALPHA8 = 0x8C43

_VERTEX = """
uniform mat4 to_camera, to_clip;
in vec3 position, normal;
in vec2 uv;
in vec4 tangent;
out vec3 seen_position, seen_normal;
out vec2 at;
out vec4 seen_tangent;
void main() {
    gl_Position = to_clip * vec4(position, 1);
    seen_position = (to_camera * vec4(position, 1)).xyz;
    seen_normal = mat3(to_camera) * normal;
#ifdef MAPPED
    at = uv;
#endif
#ifdef TANGENTS
    seen_tangent = vec4(mat3(to_camera) * tangent.xyz, tangent.w);
#endif
}"""

_FRAGMENT = """
uniform sampler2D texture_, metallic_roughness_map_, normal_map_, occlusion_map_, emissive_map_;
uniform sampler3D radiance;
uniform vec4 base;
uniform vec3 emissive;
uniform float metallic, roughness, cutoff;
in vec3 seen_position, seen_normal;
in vec2 at;
in vec4 seen_tangent;
out vec4 pixel;
vec2 unfolded(vec3 d) {
    d /= abs(d.x) + abs(d.y) + abs(d.z);
    return (d.xz + sign(d.xz) * max(-d.y, 0)) * 0.5 + 0.5;
}
void main() {
    vec4 color = base;
    float metal = metallic, rough = roughness;
    vec3 n = normalize(seen_normal), v = -normalize(seen_position), glow = emissive;
#ifdef TEXTURE
    color *= texture(texture_, at);
#endif
#ifdef MASK
    if (color.a < cutoff) discard;
#endif
#ifdef METALLIC_ROUGHNESS_MAP
    vec4 factors = texture(metallic_roughness_map_, at);
    rough *= factors.g;
    metal *= factors.b;
#endif
#ifdef NORMAL_MAP
#ifdef TANGENTS
    vec3 t = seen_tangent.xyz;
    float handedness = seen_tangent.w;
#else
    vec2 dx = dFdx(at), dy = dFdy(at);
    float handedness = sign(dx.x * dy.y - dy.x * dx.y);
    vec3 t = (dFdx(seen_position) * dy.y - dFdy(seen_position) * dx.y) * handedness;
#endif
    t = normalize(t - n * dot(n, t));
    n = normalize(mat3(t, cross(n, t) * handedness, n) * (texture(normal_map_, at).xyz * 2 - 1));
#endif
#ifdef TWO_SIDED
    n = gl_FrontFacing ? n : -n;
#endif
    float facing = clamp(dot(n, v), 0.001, 1), alpha = rough * rough;
    float cut = alpha / (alpha + 0.5 * facing), x = cut - 0.5, y = rough - 0.5, rest = 1 - facing;
    float grazing = (1 + cut * GRAZING) * rest * rest * rest * rest * rest;
    vec2 ab = vec2(1 - cut * LOST - grazing, grazing);
    float bounced = 1 / (ab.x + ab.y) - 1, coating = (0.04 * ab.x + ab.y) * (0.04 * bounced + 1);
    vec3 specular = mix(vec3(coating), (color.rgb * ab.x + ab.y) * (color.rgb * bounced + 1), metal);
    vec3 r = mix(n, 2 * facing * n - v, (1 - alpha) * (sqrt(1 - alpha) + alpha));
    vec3 light = specular * textureLod(radiance, vec3(unfolded(r), (LEVEL + 0.5) / LEVELS), 0).rgb;
    light += color.rgb * ((1 - metal) * (1 - coating)) * max(IRRADIANCE, 0);
#ifdef OCCLUSION_MAP
    light *= texture(occlusion_map_, at).r;
#endif
#ifdef EMISSIVE_MAP
    glow *= texture(emissive_map_, at).rgb;
#endif
    light += glow;
    float least = min(min(light.r, light.g), min(light.b, 0.08));
    light -= least - 6.25 * least * least;
    float peak = max(max(light.r, light.g), max(light.b, 0.76)), lowered = 1 - 0.0576 / (peak - 0.52);
    vec3 s = sqrt(mix(vec3(lowered), light * (lowered / peak), 1 / (0.15 * (peak - lowered) + 1)));
    pixel = vec4((((-0.3096 * s + 0.8429) * s - 0.9449) * s + 1.4479) * s - 0.037, 1);
}"""


def _floats(words):
    return words.view(np.float16).astype(np.float32)


def _horner(variable, coefficients):
    return functools.reduce(lambda total, each: f"({total} * {variable} + {each})", coefficients)


def _formulas():
    """Ours, in GLSL."""
    fit, parts = environment_named(STUDIO).irradiance, ["n.x", "n.y", "n.z", "1"]
    # The studio is grey.
    terms = [
        f"{fit.quadrics[0, row, column] * (1 + (row < column))} * {parts[row]} * {parts[column]}"
        for row, column in zip(*np.triu_indices(4), strict=True)
    ]
    sun = f"{fit.sun_light[0]} * max(dot(n, vec3{tuple(fit.sun_direction.tolist())}), 0)"
    return {
        "LOST": _horner("x", [_horner("y", row) for row in LOST]),
        "GRAZING": _horner("x", [_horner("y", row) for row in GRAZING]),
        "IRRADIANCE": " + ".join([*terms, sun]),
        "LEVEL": _horner("rough", LEVEL_OF_ROUGHNESS),
    }


def _radiance_texture(context):
    """The environment for each roughness."""
    octahedra, levels = environment_named(STUDIO).radiance, []
    texels = _floats(octahedra.words).reshape(-1, octahedra.stride, 8)
    for half_side, middle in octahedra.places[: octahedra.last_level + 1]:
        side, top = int(2 * half_side), int(middle - FIXED - half_side + 1)
        levels.append(texels[top : top + side, 1 : side + 1, :4])
    size = levels[0].shape[:2]
    # The studio is grey.
    stack = np.array([Image.fromarray(each[..., 0]).resize(size, Image.Resampling.BILINEAR) for each in levels])
    texture = context.texture3d((*size, len(levels)), 4, np.repeat(stack, 4).tobytes(), dtype="f4")
    texture.repeat_x = texture.repeat_y = texture.repeat_z = False
    return texture


def gltf_painter(llvmpipe, scene, size):
    """A function from a camera to (h, w, 4) pixels. Everything is uploaded once."""
    gl, context = llvmpipe.gl, llvmpipe.context
    radiance = _radiance_texture(context)

    @functools.cache
    def program_for(switches):
        names = dict.fromkeys(switches, 1) | _formulas() | {"LEVELS": radiance.depth}
        header = "#version 330\n" + "".join(f"#define {name} {value}\n" for name, value in names.items())
        program = context.program(header + _VERTEX, header + _FRAGMENT)
        for unit, name in enumerate(["radiance", *(f"{name}_" for name in _MAPS)]):
            if name in program:
                program[name] = unit
        return program

    @functools.cache
    def texture_for(picture, is_color):
        image, form = picture.decode()[::-1], _SRGB8_ALPHA8 if is_color else None
        texture = context.texture(image.shape[1::-1], 4, image.tobytes(), internal_format=form)
        texture.build_mipmaps()
        return texture

    @functools.cache
    def shape_for(mesh):
        material = mesh.material
        maps = {name: texture for name in _MAPS if (texture := getattr(material, name))}
        switches = {"MAPPED": maps, "TANGENTS": "normal_map" in maps and mesh.tangents is not None}
        switches |= {"MASK": material.alpha_mode == "mask", "TWO_SIDED": material.double_sided}
        program = program_for((*(name for name, wanted in switches.items() if wanted), *map(str.upper, maps)))
        inputs = {"position": mesh.vertices, "normal": mesh.normals, "uv": mesh.uv, "tangent": mesh.tangents}
        buffers = [
            (context.buffer(np.float32(values).tobytes()), f"{values.shape[1]}f", name)
            for name, values in inputs.items()
            if name in program
        ]
        uniforms = {
            "base": (*to_linear(material.color[:3]), material.color[3]),
            "emissive": tuple(to_linear(material.emissive)),
            "metallic": material.metallic,
            "roughness": material.roughness,
            "cutoff": material.alpha_cutoff,
        }
        return (
            context.vertex_array(program, buffers, context.buffer(mesh.faces.tobytes())),
            {name: value for name, value in uniforms.items() if name in program},
            {1 + _MAPS.index(name): texture_for(maps[name].picture, name in _MAPS[::4]) for name in maps},
            gl.DEPTH_TEST | (0 if material.double_sided else gl.CULL_FACE),
        )

    parts = [(each.world_transform, *shape_for(each.mesh)) for each in scene.walk() if each.mesh]
    target, pixels = context.simple_framebuffer(size), np.empty((size[1], size[0], 4), np.uint8)

    def paint(camera):
        target.use()
        target.clear(*Options.background[0], 1)
        view, lens = camera.view_matrix, projection(camera, size)
        radiance.use(0)
        for world, shape, uniforms, textures, flags in parts:
            context.enable_only(flags)
            shape.program["to_camera"].write(np.float32(view @ world).T.tobytes())
            shape.program["to_clip"].write(np.float32(lens @ view @ world).T.tobytes())
            for name, value in uniforms.items():
                shape.program[name] = value
            for unit, texture in textures.items():
                texture.use(unit)
            shape.render()
        target.read_into(pixels, components=4)
        return pixels[::-1]

    return paint
