"""USD: what a stage is composed from, and how far that may reach."""

import pytest

import raster
from tests.raster.formats import writers as w
from tests.raster.formats.usd_writer import crate, material, mesh, package, stage, texture

pytest.importorskip("pxr")
LONG = "[(0,0,0), (9,0,0), (9,1,0), (0,1,0)]"
BARE = (
    'def Mesh "other" ({}) {{\npoint3f[] points\nint[] faceVertexCounts = [4]\nint[] faceVertexIndices = [0,1,2,3]\n}}'
)
OTHER = stage(
    mesh(points=LONG, name="other").replace("points =", "points.timeSamples = {1:").replace(")]", ")]}"),
    about='defaultPrim = "other"',
)
CLIP = 'clips = {{\ndictionary default = {{\nstring primPath = "/other"\n{}\n}}\n}}'
WAYS = {
    "sublayer": lambda name: stage(mesh(), about=f"subLayers = [@{name}@]"),
    "reference": lambda name: stage(mesh(), f'def "use" (references = @{name}@) {{}}'),
    "payload": lambda name: stage(mesh(), f'def "use" (payload = @{name}@) {{}}'),
    "variant": lambda name: stage(
        mesh(),
        'def "use" (\nvariants = {\nstring v = "x"\n}\nvariantSets = "v"\n) {',
        f'variantSet "v" = {{\n"x" (references = @{name}@) {{}}\n}}\n}}',
    ),
    "expression": lambda name: stage(
        mesh(), about=f'expressionVariables = {{\nstring N = "{name}"\n}}\nsubLayers = [@`${{N}}`@]'
    ),
    "clip": lambda name: stage(
        mesh(), BARE.format(CLIP.format(f"asset[] assetPaths = [@{name}@]\ndouble2[] active = [(1, 0)]"))
    ),
    "template": lambda name: stage(
        mesh(),
        BARE.format(
            CLIP.format(
                f'string templateAssetPath = "{name.replace("001", "###")}"\n'
                "double templateStartTime = 1\ndouble templateEndTime = 2\ndouble templateStride = 1"
            )
        ),
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_layer_in_the_folder_is_read_and_is_an_input(opened, folder, way):
    scene = opened("a.usda", WAYS[way]("./parts/b.001.usd"), {"parts/b.001.usd": crate(OTHER)})
    assert scene.summary().area == 10 and folder / "parts/b.001.usd" in scene.files


@pytest.mark.filterwarnings("ignore::raster.errors.ModelWarning")
@pytest.mark.parametrize("way", WAYS)
def test_a_layer_outside_it_is_read_only_if_allowed(folder, way):
    (outside := folder.parent / "private").mkdir()
    (outside / "b.001.usd").write_bytes(OTHER)
    for name in ("../private/b.001.usd", f"{outside}/b.001.usd"):
        (path := folder / "a.usda").write_bytes(WAYS[way](name))
        assert raster.load(path).summary().area == raster.load(path.read_bytes()).summary().area == 1
        assert raster.load(path, assets=outside).summary().area == 10


def test_a_variable_of_another_layer_does_not_lead_outside(opened, folder):
    text = stage(
        mesh(), about=f'expressionVariables = {{\nstring N = "{folder.parent}/b.usd"\n}}\nsubLayers = [@c.usd@]'
    )
    side = {"../b.usd": OTHER, "c.usd": stage('def "use" (references = @`${N}`@) {}')}
    assert opened("a.usda", text, side, warns=["left out"]).summary().area == 1


def test_what_is_missing_is_named(opened):
    opened("a.usda", WAYS["reference"]("b.usd"), warns=["the layer 'b.usd' is missing"])
    opened("a.usda", WAYS["reference"]("b.abc"), {"b.abc": "x"}, warns=["'b.abc' is left out: it is not a USD file"])


def test_layers_that_include_each_other(opened):
    side = {"b.usd": stage(about="subLayers = [@c.usd@]"), "c.usd": stage(about="subLayers = [@b.usd@]")}
    assert opened("a.usda", WAYS["sublayer"]("b.usd"), side, warns=["cycle"]).summary().area == 1


def painted(image):
    own = "rel material:binding = </paint>\ntexCoord2f[] primvars:st = [(0.25, 0.75)]"
    return stage(mesh(own), material("color3f inputs:diffuseColor.connect = </paint/map.outputs:rgb>", texture(image)))


def test_a_texture_is_relative_to_the_layer_that_names_it(opened, seen):
    side = {"in/b.usd": painted("./a.png"), "in/a.png": w.image(), "a.png": w.image([[w.BLUE]])}
    assert seen(opened("a.usda", stage(about="subLayers = [@in/b.usd@]"), side), (0.5, 0.5)) == [list(w.RED)]


def test_a_packages_textures_come_from_it_alone(opened, seen):
    side = {"b.usdz": package({"b.usda": painted("0/a.png"), "0/a.png": w.image()}), "a.png": w.image([[w.BLUE]])}
    for name in ("b.usdz", "b.usdz[b.usda]"):
        assert seen(opened("a.usda", stage(about=f"subLayers = [@{name}@]"), side), (0.5, 0.5)) == [list(w.RED)]
    opened("c.usdz", package({"c.usda": painted("a.png")}), warns=["missing from the archive"])
    opened("a.usda", painted("../out.png"), {"../out.png": w.image()}, warns=["outside"])


def test_instances_past_the_limit_are_refused(refusal):
    lists = f"rel prototypes = </part>\nint[] protoIndices = [{'0,' * 600_000}]"
    assert "past the limit" in refusal("a.usdc", crate(stage(mesh(), f'def PointInstancer "crowd" {{\n{lists}\n}}')))
