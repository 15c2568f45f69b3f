from conftest import in_scratch_folder  # noqa: F401  (from tests/system)
