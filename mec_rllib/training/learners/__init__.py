"""Inner learners: what an actor runs on one family."""
