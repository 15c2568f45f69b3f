"""The measurements of tools/bench. They need only the standard library, so that a GPU host can run them."""
