"""The measurements of tools/bench. They need only the standard library, so that they also run on a GPU host."""
