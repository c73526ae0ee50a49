"""Convolution, pooling and LRN as pure functions, tuned for each kind of device."""
