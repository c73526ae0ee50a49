# @package _global_
# Caffe's bvlc_alexnet.
defaults:
  - alexnet_paper

model:
  name: alexnet_caffe
  size: 227
  init: caffe
  inverted_dropout: true
  lrn_across_towers: true
  lrn_k: 1
  lrn_alpha: 2e-5

optimizer:
  bias_lr: 2
