from tests.viewer.interaction.fixtures import cubes, folder, open_files, scene_file, user  # noqa: F401
