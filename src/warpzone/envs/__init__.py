"""The Game interface and its registry, Gymnasium's faces, and other people's environments."""
