title: A first convolutional network
claim: One convolution, one pooling and one dense layer are enough to read handwritten digits.
source: a common tutorial recipe, with no published figure
method: Plain SGD at a constant 0.2, in batches of 100, for 31 epochs.

recipe:
  model: minimal
  data: mnist
  augment: none
  schedule: constant
  train.epochs: 31

arms:
  minimal:
