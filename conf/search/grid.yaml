# @package _global_
# A sweep tries every combination of the values.
