"""The paper's study, redone with the real programs. Run it with tools/study."""
