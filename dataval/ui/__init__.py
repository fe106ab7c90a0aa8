"""The app's state and the pieces that its pages are laid out from."""
