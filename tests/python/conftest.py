from conftest import in_scratch_folder, rig  # noqa: F401  (from tests/system)
