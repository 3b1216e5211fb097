"""Zoetrope's default look, drawn by Mesa's llvmpipe through moderngl, with the same arithmetic in its shaders."""

import os

import numpy as np

from raster.jit.threads import core_count
from raster.options import Options
from raster.pipeline.light.lamps import AMBIENT, RIG, SKY_CONTRAST
from raster.srgb import to_linear

_VERTEX = """#version 330
uniform mat4 view, projection;
in vec3 position;
#ifdef POINTS
in vec3 tint; flat out vec3 color;
#else
in vec3 normal; out vec3 seen_normal, seen_position;
#endif
#ifdef TEXTURED
in vec2 uv; out vec2 at;
#endif
#ifdef INSTANCED
in mat4 model;
#else
const mat4 model = mat4(1);
#endif
void main() {
    vec4 seen = view * (model * vec4(position, 1));
    gl_Position = projection * seen;
#ifdef POINTS
    color = tint;
#else
    seen_position = seen.xyz;
    seen_normal = mat3(view) * (mat3(model) * normal);
#endif
#ifdef TEXTURED
    at = uv;
#endif
}"""

_POINT_FRAGMENT = "#version 330\nflat in vec3 color; out vec4 pixel; void main() { pixel = vec4(color, 1); }"

_FRAGMENT = """#version 330
uniform vec3 base, sky;
uniform sampler2D image;
in vec3 seen_normal, seen_position;
in vec2 at;
out vec4 pixel;
void main() {
    vec3 n = normalize(seen_normal), color = base;
#ifdef TEXTURED
    vec3 t = texture(image, at).rgb;
    color *= t * (t * (t * 0.3053 + 0.6822) + 0.0125);
#endif
    float facing = max(dot(n, TOWARD0), 0);
    float light = AMBIENT * (1 + dot(n, sky)) + POWER0 * facing;
    light += POWER1 * max(dot(n, TOWARD1), 0) + POWER2 * max(dot(n, TOWARD2), 0);
    vec3 halfway = TOWARD0 - normalize(seen_position);
    float along = dot(n, halfway), gleam = max(1 + (along * along / dot(halfway, halfway) - 1) * SHININESS / 16, 0);
    gleam *= gleam; gleam *= gleam; gleam *= gleam;
    vec3 s = sqrt(min(color * light + POWER0 * (gleam * min(4 * facing, 1) * SPECULAR), 1));
    pixel = vec4((((-0.3096 * s + 0.8429) * s - 0.9449) * s + 1.4479) * s - 0.037, 1);
}"""


def _vec3(values):
    return "vec3({}, {}, {})".format(*values)


class Llvmpipe:
    def __init__(self):
        os.environ |= {"GALLIUM_DRIVER": "llvmpipe", "LIBGL_ALWAYS_SOFTWARE": "1", "LP_NUM_THREADS": str(core_count())}
        import moderngl

        self.gl, self.context = moderngl, moderngl.create_standalone_context(backend="egl")
        self.context.gc_mode = "auto"
        self.name = f"{self.context.info['GL_RENDERER']}, {self.context.info['GL_VERSION']}"

    def _program(self, mesh, instanced):
        material = mesh.material
        names = {"AMBIENT": AMBIENT, "SHININESS": material.shininess, "SPECULAR": material.specular}
        for index, light in enumerate(RIG):
            names[f"TOWARD{index}"] = _vec3(np.divide(light.direction, np.linalg.norm(light.direction)))
            names[f"POWER{index}"] = light.intensity
        switches = {"POINTS": mesh.kind == "points", "TEXTURED": material.texture, "INSTANCED": instanced}
        names |= {name: 1 for name, wanted in switches.items() if wanted}
        header = "330\n" + "".join(f"#define {name} {value}\n" for name, value in names.items())
        sources = _VERTEX, _POINT_FRAGMENT if mesh.kind == "points" else _FRAGMENT
        return self.context.program(*(source.replace("330\n", header, 1) for source in sources))

    def painter(self, mesh, transforms, size, samples):
        """A function from a camera to (h, w, 4) pixels. The mesh is uploaded once, and instances take one call."""
        gl, context, program = self.gl, self.context, self._program(mesh, len(transforms) > 1)
        inputs = [(mesh.vertices, "3f", "position")]
        if mesh.kind == "points":
            inputs.append((mesh.colors, "3f1 x1", "tint"))
        else:
            inputs.append((mesh.normals, "3f", "normal"))
            program["base"] = tuple(to_linear(mesh.material.color[:3]))
        texture = None
        if mesh.material.texture:
            image = mesh.material.texture.image
            texture = context.texture(image.shape[1::-1], 4, image[::-1].tobytes())
            texture.build_mipmaps()
            inputs.append((mesh.uv, "2f", "uv"))
        if len(transforms) > 1:
            inputs.append((np.float32(transforms).transpose(0, 2, 1), "16f/i", "model"))
        buffers = [(context.buffer(values.tobytes()), form, name) for values, form, name in inputs]
        indices = None if mesh.kind == "points" else context.buffer(mesh.faces.tobytes())
        shape = context.vertex_array(program, buffers, indices, mode=gl.TRIANGLES if indices else gl.POINTS)
        target = context.simple_framebuffer(size, samples=samples if samples > 1 else 0)
        resolved = context.simple_framebuffer(size) if samples > 1 else target
        pixels = np.empty((size[1], size[0], 4), np.uint8)

        def paint(camera):
            target.use()
            context.enable_only(gl.DEPTH_TEST | gl.CULL_FACE)
            target.clear(*Options.background[0], 1)
            program["view"].write(np.float32(camera.view_matrix).T.tobytes())
            program["projection"].write(np.float32(projection(camera, size)).T.tobytes())
            if "sky" in program:
                program["sky"] = tuple(camera.axes[:, 1] * SKY_CONTRAST)
            if texture:
                texture.use()
            shape.render(instances=len(transforms))
            if resolved is not target:
                context.copy_framebuffer(resolved, target)
            resolved.read_into(pixels, components=4)
            return pixels[::-1]

        return paint


def projection(camera, size):
    near, far, scale = camera.distance / 50, camera.distance * 20, 2 / camera.extent
    depth = [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)]
    return np.array([[scale * size[1] / size[0], 0, 0, 0], [0, scale, 0, 0], depth, [0, 0, -1, 0]])
