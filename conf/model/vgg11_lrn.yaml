# @package _global_
defaults:
  - vgg16

model:
  name: vgg11_lrn
  column: a_lrn
