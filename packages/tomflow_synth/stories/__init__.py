"""The story world behind belief_stories, after ExploreToM (Sclar et al., 2024), with its search and retelling."""
