"""The published transfer study: changes in the share of full marks, from before training."""

SOURCE = (
    "“What Drives Theory of Mind? Comparing the Role of ToM and Pragmatic Training Across Humans and Computational "
    "Models” (2026), with the 53 children of Del Sette et al. (2025)"
)
TESTS = {"strange_stories": "Strange Stories", "pmm": "the Physical and Mental Metaphors task"}

CHILDREN = {
    "tom": {"strange_stories": 0.090, "pmm": 0.030},
    "pragmatic": {"strange_stories": 0.065, "pmm": 0.130},
}
"""Their pragmatic training was on metaphors. No group went untrained, so the gains include any effect of retesting."""

LLAMA = {
    ("tom", "sft"): {"strange_stories": -0.215, "pmm": -0.041},
    ("tom", "dpo"): {"strange_stories": -0.286},
    ("pragmatic", "sft"): {"strange_stories": 0.571, "pmm": 0.292},
    ("pragmatic", "dpo"): {"strange_stories": 0.643, "pmm": 0.0},
}
