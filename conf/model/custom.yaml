# @package _global_
# Your own network: a table in YAML, Flax modules, or both.
model:
  name: custom
  family: custom
  size: 32
  channels: 3
  classes: null
  pixels: auto
  table: null

optimizer:
  lr: 0.02
  weight_decay: 5e-4
schedule:
  warmup_steps: 50
train:
  batch_size: 64
