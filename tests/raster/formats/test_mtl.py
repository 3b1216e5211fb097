import pytest

from raster.scene.material import PLAIN
from tests.raster.formats import writers as w

SQUARE, _ = w.textured("")["a.obj"]
UNSELECTED = SQUARE.replace("usemtl tiles\n", "")
IMAGES = {"a.png": w.image(), "b.png": w.image([[0, 255]], zoom=3), "c.png": w.image([[51]])}


@pytest.fixture
def material(opened):
    def made(lines, side=IMAGES, contents=SQUARE, start="newmtl tiles\n"):
        return w.meshes(opened("a.obj", contents, {"a.mtl": f"{start}{lines}\n", **side}))[0].material

    return made


@pytest.mark.parametrize(
    ("lines", "field", "held"),
    [
        ("Kd .1 .2 .3", "color", (0.1, 0.2, 0.3, 1)),
        ("Kd 51 0 255", "color", (0.2, 0, 1, 1)),
        ("Kd .5", "color", (0.5, 0.5, 0.5, 1)),
        ("Kd .5 .5 .5\nmap_d b.png", "color", (0.5, 0.5, 0.5, 1)),
        ("Kd .588 .588 .588\nmap_Kd a.png", "color", (1, 1, 1, 1)),
        ("Kd .8 .8 .804\nmap_Kd a.png", "color", (1, 1, 1, 1)),
        ("Kd .8 .4 .4\nmap_Kd a.png", "color", (0.8, 0.4, 0.4, 1)),
        ("Ks .25 0 0", "specular", PLAIN.specular / 2),
        ("Ns 8", "specular", PLAIN.specular / 2),
        ("Ks 1 1 1\nillum 1", "specular", 0),
        ("Ns 200", "shininess", 200),
        ("Ke .1 .2 .3", "emissive", (0.1, 0.2, 0.3)),
        ("Ke 0 0 0\nmap_Ke a.png", "emissive", (1, 1, 1)),
        ("Pr .25", "roughness", 0.25),
        ("Pr .25", "metallic", 0),
        ("Pm .75", "metallic", 0.75),
        ("Pm 1\nNs 30", "roughness", 0.5),
        ("Pm 0", "is_physical", False),
        ("Pr 1\nPc .25", "clearcoat", 0.25),
        ("Pr 1\nPcr .25", "clearcoat_roughness", 0.25),
    ],
)
def test_each_statement(material, lines, field, held):
    assert getattr(material(lines), field) == pytest.approx(held)


def test_maps_of_glow_roughness_and_metal(material):
    made = material("Pr .5\nPm 0\nmap_Pr c.png\nmap_Pm b.png\nmap_Ke a.png")
    assert made.metallic_roughness_map.image[0, [0, -1], 1:3].tolist() == [[51, 0], [51, 255]]
    assert (made.roughness, made.metallic, made.emissive_map.image[0, 0, :3].tolist()) == (1, 1, w.RED)


def test_an_opacity_map_with_alpha_gives_that(material):
    made = material("map_d -s 2 2 a.png", {"a.png": w.image([[[0, 0, 0, 128]]])})
    assert (made.alpha_mode, made.texture.image[0, 0].tolist()) == ("blend", [*w.WHITE, 128])
    assert made.texture.transform[0, 0] == 2


@pytest.mark.parametrize(
    ("library", "group", "name"),
    [
        ("newmtl a\nKd 1 0 0", "", "a"),
        ("Kd 1 0 0", "", "default"),
        ("newmtl a\nnewmtl b\nmap_Kd a.png", "", "b"),
        ("newmtl a\nnewmtl B\nKd 1 0 0", "g b\n", "b"),
        ("newmtl a\nKd 1 0 0\nnewmtl b\nKd 1 0 0", "", None),
    ],
)
def test_where_no_line_selects_a_material_an_evident_one_applies(material, library, group, name):
    made = material(library, contents=group + UNSELECTED, start="")
    assert made is PLAIN if name is None else (made.name, made.color[0]) == (name, 1)


def test_a_file_that_names_no_library_gets_the_one_named_after_it(material):
    assert material("Kd 1 0 0", contents=SQUARE.replace("mtllib", "#")).color == (1, 0, 0, 1)


def test_a_picture_on_the_ambient_colour_shows_where_there_is_no_other(material):
    assert material("Kd 0 0 0\nmap_Ka a.png").texture and not material("Kd 1 0 0\nmap_Ka a.png").texture


def test_a_suffix_may_be_spelled_the_other_way(material, opened):
    assert material("map_Kd d.JPG", side={"d.jpeg": w.image()}).texture
    opened("a.obj", SQUARE, {"a.mtl": "newmtl tiles\nmap_Kd a.jpg", **IMAGES}, warns=["'a.jpg' is missing"])


def test_faces_before_the_first_selection_stay_plain(material):
    assert material("Kd 1 0 0", contents=f"{UNSELECTED}usemtl tiles\nf 1 2 3\n") is PLAIN


def test_every_file_that_a_model_names_is_an_input(opened, folder):
    words = ["map_Ks", "map_Ka", "map_Ns", "disp", "decal", "refl -type cube_top", "refl -type cube_left", "MAP_AO"]
    library = "newmtl tiles\nnewmtl unused\n" + "".join(f"{word} {n}.png\n" for n, word in enumerate(words))
    images = {f"{n}.png": b"not read" for n in range(len(words))}
    assert opened("a.obj", SQUARE, {"a.mtl": library, **images}).files >= {folder / name for name in images}
    gltf = w.Gltf(images=[{"uri": "0.png"}])
    gltf.json["buffers"] = [{"uri": w.data_uri(gltf.data)}, {"uri": "1.png"}]
    models = {
        "b.obj": "maplib 0.png\nusemap 1.png\nusemap off\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n",
        "a.gltf": gltf.text(),
        "a.dae": w.collada(more="".join(f"<image><init_from>{n}.png</init_from></image>" for n in (0, 1))),
        "a.ply": w.ply("", w.PLY_VERTICES, comment="comment TextureFile 0.png\ncomment TextureFile 1.png"),
    }
    for name, contents in models.items():
        assert opened(name, contents).files >= {folder / "0.png", folder / "1.png"}


def test_statements_that_say_nothing_are_passed_over(material):
    made = material("Kd spectral a.rfl\nmap_Kd .\nmap_Ke a.png")
    assert (made.color, made.texture, made.emissive_map.wrap) == (PLAIN.color, None, ("repeat", "repeat"))


def test_usemap_selects_no_material_and_usemtl_names_no_file(opened, folder):
    contents = SQUARE.replace("usemtl tiles\n", "usemtl tiles\nUseMap off\n")
    scene = opened("a.obj", contents, {"a.mtl": "newmtl tiles\nKd 1 0 0\nnewmtl off\nKd 0 1 0\n"})
    assert w.meshes(scene)[0].material.color == (1, 0, 0, 1)
    assert folder / "tiles" not in scene.files
