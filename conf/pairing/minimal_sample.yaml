# @package _global_
defaults:
  - lenet_sample
