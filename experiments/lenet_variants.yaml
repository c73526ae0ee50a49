title: LeNet's activations and pooling
claim: >-
  ReLU and max pooling, which courses put in the place of LeNet-5's tanh and averaging, make a better
  network.
source: common practice, with no published figure
method: The defaults of `model=lenet data=mnist`.

recipe:
  model: lenet
  data: mnist

arms:
  relu_max: {settings: {model.activation: relu, model.pooling: max}}
  relu_average: {settings: {model.activation: relu, model.pooling: average}}
  tanh_max: {settings: {model.activation: tanh, model.pooling: max}}
  tanh_average: {settings: {model.activation: tanh, model.pooling: average}}
  sigmoid_max: {settings: {model.activation: sigmoid, model.pooling: max}}
  sigmoid_average: {settings: {model.activation: sigmoid, model.pooling: average}}

effects:
  - {better: relu_max, than: tanh_max}
  - {better: relu_max, than: sigmoid_max}
  - {better: relu_max, than: relu_average}
  - {better: relu_max, than: tanh_average}
