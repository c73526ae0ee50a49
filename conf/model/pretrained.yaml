# @package _global_
# The network that `weights` holds. Setting those chooses this.
model:
  name: pretrained
  family: pretrained
  size: null
  classes: null

optimizer:
  lr: 0.005
  weight_decay: 5e-4
schedule:
  warmup_steps: 10
train:
  batch_size: 32
