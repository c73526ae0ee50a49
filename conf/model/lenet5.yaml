# @package _global_
defaults:
  - override /optimizer: levenberg_marquardt
  - override /schedule: lenet5

model:
  name: lenet5
  family: lenet5
  size: 28
  channels: 1
  classes: null
  pixels: lenet5
  init: paper

optimizer:
  lr: 5e-4
  mu: 1.68 # the paper's 0.02, were the loss a mean over the 84 units and not their sum
train:
  batch_size: 1
  loss: distance
  reshuffle: false
  log_every: 1000
parallel:
  devices: 1
