# @package _global_
# Train only the dense layers. With no augmentation, the others run once for all epochs.
defaults:
  - override /augment: none

optimizer:
  lr: 0.003
schedule:
  warmup_steps: 3
train:
  freeze: [features]
  epochs: 10
