# @package _global_
# Train only the dense layers, briefly.
optimizer:
  lr: 0.004
schedule:
  warmup_steps: 3
train:
  freeze: [features]
  epochs: 3
  batch_size: 16
