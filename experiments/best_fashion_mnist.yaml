title: Our best LeNet-sized recipe on Fashion-MNIST
claim: A network no larger than LeNet reaches 92% accuracy.
source: our own recipe
method: >-
  Four 3×3 convolutions with batch normalisation, for 12 epochs with no augmentation.
costs: true

recipe:
  model.table: tables/lenet_sized.yaml
  model.size: 28
  model.channels: 1
  data: fashion_mnist
  optimizer.lr: 0.1
  train.batch_size: 128
  train.epochs: 12

arms:
  best: {goal: 8}
