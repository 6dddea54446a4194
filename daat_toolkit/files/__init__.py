"""Writing, moving, deleting and locking files, on any system and any drive."""
