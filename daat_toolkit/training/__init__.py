"""Train and resume: the loop, and the observers that watch it."""
