# @package _global_
defaults:
  - override /augment: photos

data:
  name: imagenet
  source: imagenet
  exif_orientation: false # as in the published results
train:
  epochs: 90
