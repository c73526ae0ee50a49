# @package _global_
defaults:
  - override /augment: photos

data:
  name: imagenette
  source: folder
  exif_orientation: false # as in the published results
train:
  epochs: 30
