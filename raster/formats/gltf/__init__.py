"""glTF 2.0, as .gltf or .glb."""

from raster.formats.gltf.nodes import read as read
