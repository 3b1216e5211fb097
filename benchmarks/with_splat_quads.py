"""Splats as viewers draw them on a GPU: sorted quads along each ellipse's axes, blended from the back."""

import numpy as np

from benchmarks.with_llvmpipe import projection
from tests.raster.pipeline.splat_reference import axes_of

_VERTEX = """#version 330
uniform mat4 view, projection; uniform vec3 eye; uniform vec2 size;
in vec3 centre, squares, products; in vec4 tint;
#if TERMS > 0
in vec4 harmonics[12];
#define C(i) harmonics[(i) / 4][(i) % 4]
#define H(i) vec3(C(i), C(i + 15), C(i + 30))
#endif
out vec4 color, sides; out float reach;
void main() {
    vec4 seen = view * vec4(centre, 1);
    gl_Position = projection * seen / -seen.z;
    float focal = projection[1][1] * size.y / 2 / -seen.z;
    vec2 lean = clamp(gl_Position.xy, -1.3, 1.3) * size / 2 / -seen.z;
    mat3 shape = mat3(squares.x, products.xy, products.x, squares.y, products.z, products.yz, squares.z);
    vec3 across = vec3(focal, 0, lean.x) * mat3(view), down = vec3(0, focal, lean.y) * mat3(view);
    float a = dot(across, shape * across) + 0.3, b = dot(across, shape * down), c = dot(down, shape * down) + 0.3;
    float mean = (a + c) / 2, spread = length(vec2(a - mean, b));
    vec2 major = normalize(vec2(b + 1e-9, mean + spread - a));
    reach = seen.z < 0 && tint.a > 1.0 / 255 ? sqrt(2 * log(255 * tint.a)) : 0;
    sides = vec4(major * sqrt(mean + spread), vec2(-major.y, major.x) * sqrt(max(mean - spread, 0.1)));
    sides *= reach * 2 / size.xyxy;
    color = tint;
#if TERMS > 0
    vec3 d = normalize(centre - eye);
    float x = d.x, y = d.y, z = d.z, xx = x * x, yy = y * y, zz = z * z;
    color.rgb += 0.4886025 * (z * H(1) - y * H(0) - x * H(2)) + 1.0925484 * (x * y * H(3) - y * z * H(4) - x * z * H(6))
        + 0.3153916 * (3 * zz - 1) * H(5) + 0.5462742 * (xx - yy) * H(7) + 2.8906114 * x * y * z * H(9)
        - 0.5900436 * (y * (3 * xx - yy) * H(8) + x * (xx - 3 * yy) * H(14)) + 1.4453057 * z * (xx - yy) * H(13)
        - 0.4570458 * (5 * zz - 1) * (y * H(10) + x * H(12)) + 0.3731763 * z * (5 * zz - 3) * H(11);
#endif
}"""

_GEOMETRY = """#version 330
layout(points) in; layout(triangle_strip, max_vertices = 4) out;
in vec4 color[], sides[]; in float reach[];
flat out vec4 shade; noperspective out vec2 place;
void main() {
    if (reach[0] > 0) for (int corner = 0; corner < 4; corner++) {
        vec2 way = vec2(corner & 1, corner >> 1) * 2 - 1;
        gl_Position = vec4(gl_in[0].gl_Position.xy + sides[0].xy * way.x + sides[0].zw * way.y, 0, 1);
        shade = color[0]; place = way * reach[0];
        EmitVertex();
    }
}"""

_FRAGMENT = """#version 330
flat in vec4 shade; noperspective in vec2 place; out vec4 pixel;
void main() { pixel = vec4(shade.rgb, shade.a * exp(-0.5 * dot(place, place))); }"""


def quad_painter(llvmpipe, splats, size):
    """Two functions: from a camera to an order, and from both to (h, w, 4) pixels. Harmonics are of degree 0 or 3."""
    gl, context, count, terms = llvmpipe.gl, llvmpipe.context, len(splats.tints), splats.harmonics.shape[2]
    program = context.program(_VERTEX.replace("330\n", f"330\n#define TERMS {terms}\n", 1), _FRAGMENT, _GEOMETRY)
    covariances = ((axes := axes_of(splats)) @ axes.transpose(0, 2, 1)).reshape(count, 9)
    inputs = [(splats.vertices, "3f", "centre"), (covariances[:, ::4], "3f", "squares")]
    inputs.append((covariances[:, [1, 2, 5]], "3f", "products"))
    inputs.append((np.column_stack([splats.tints, splats.opacities]), "4f", "tint"))
    if terms:
        inputs.append((np.pad(splats.harmonics.reshape(count, -1), [(0, 0), (0, 3)]), "48f", "harmonics"))
    buffers = [(context.buffer(np.float32(values).tobytes()), form, name) for values, form, name in inputs]
    indices, target = context.buffer(reserve=4 * count), context.simple_framebuffer(size)
    shape, pixels = (
        context.vertex_array(program, buffers, indices, mode=gl.POINTS),
        np.empty((*size[::-1], 4), np.uint8),
    )

    def sort(camera):
        return np.argsort(splats.vertices @ camera.axes[2]).astype(np.int32)

    def paint(camera, order):
        target.use()
        target.clear(0, 0, 0, 1)
        context.enable_only(gl.BLEND)
        indices.write(order)
        program["view"].write(np.float32(camera.view_matrix).T.tobytes())
        program["projection"].write(np.float32(projection(camera, size)).T.tobytes())
        program["size"] = size
        if terms:
            program["eye"] = tuple(camera.eye)
        shape.render()
        target.read_into(pixels, components=4)
        return pixels[::-1]

    return sort, paint
