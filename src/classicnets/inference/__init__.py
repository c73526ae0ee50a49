"""Running trained networks on images: the protocols, predictions and scores."""
