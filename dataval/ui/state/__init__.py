"""One visitor's files, drafts and results. Nothing here draws anything."""
