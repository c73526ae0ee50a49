# @package _global_
data:
  name: fashion_mnist
  class_names:
    [T-shirt/top, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
train:
  epochs: 25
