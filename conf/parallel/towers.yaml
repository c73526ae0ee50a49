# @package _global_
parallel:
  strategy: towers
  devices: 2
