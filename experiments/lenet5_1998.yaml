title: The LeNet-5 of 1998
claim: >-
  LeNet-5 misclassifies 0.95% of MNIST's test digits, and 0.8% when it is trained on distorted ones.
source: LeCun, Bottou, Bengio and Haffner (1998), section III
method: >-
  The paper's network, optimizer and 20 passes, on all 60,000 training digits. It drew 540,000
  distorted digits once, and we draw them anew for each step. It does not say which loss gave its
  figures, and its damping of 0.02 fails here, so we chose the MAP loss and a damping of 0.5 among five
  settings, on 10,000 held-out training digits.

recipe:
  model: lenet5
  data: mnist
  data.validation: 0
  augment: none
  optimizer.mu: 0.5
  train.loss: map
  train.epochs: 20

arms:
  plain: {published: 0.95, goal: 1.05}
  distortions: {settings: {augment: distortions}, published: 0.8, goal: 0.9}

effects:
  - {better: distortions, than: plain, published: 0.15}
