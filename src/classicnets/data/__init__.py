"""Sources of images, their order, and their way into a network."""
