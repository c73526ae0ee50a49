# @package _global_
# Train only the dense layers, briefly.
optimizer:
  lr: 0.003
schedule:
  warmup_steps: 3
train:
  freeze: [features]
  epochs: 3
