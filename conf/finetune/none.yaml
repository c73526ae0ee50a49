# @package _global_
# Leave the model's and the data's recipe as it is.
