"""The forms in which a user's file may hold questions, options and answers."""
