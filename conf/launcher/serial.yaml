# @package _global_
# A sweep's jobs run one after the other, each on all the local devices.
