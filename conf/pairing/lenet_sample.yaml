# @package _global_
# The sample's length is set for large networks. LeNet needs more epochs, and takes seconds.
train:
  epochs: 20
