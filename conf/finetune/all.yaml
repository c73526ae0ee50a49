# @package _global_
# Train every layer, gently enough to keep what the weights know.
optimizer:
  lr: 0.001
