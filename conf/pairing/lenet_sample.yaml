# @package _global_
# The sample's length is set for large networks. Small ones need more epochs, and take seconds.
train:
  epochs: 20
