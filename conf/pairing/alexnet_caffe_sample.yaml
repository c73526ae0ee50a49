# @package _global_
defaults:
  - alexnet_paper_sample
