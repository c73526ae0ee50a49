title: Our best LeNet-sized recipe on MNIST
claim: A network no larger than LeNet reaches 99.4% accuracy.
source: our own recipe
method: >-
  Four 3×3 convolutions with batch normalisation, for 12 epochs with distortions.
costs: true

recipe:
  model.table: tables/lenet_sized.yaml
  model.size: 28
  model.channels: 1
  data: mnist
  augment: distortions
  optimizer.lr: 0.1
  train.batch_size: 128
  train.epochs: 12
  train.label_smoothing: 0.1

arms:
  best: {goal: 0.6}
