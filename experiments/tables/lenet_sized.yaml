# No more parameters than LeNet has, in small kernels with batch normalisation.
conv1: {type: Conv, features: 16, kernel: 3, pad: 1}
bn1: BatchNorm
relu1: Relu
pool1: {type: MaxPool, kernel: 2, stride: 2}
conv2: {type: Conv, features: 32, kernel: 3, pad: 1}
bn2: BatchNorm
relu2: Relu
conv3: {type: Conv, features: 32, kernel: 3, pad: 1}
bn3: BatchNorm
relu3: Relu
pool3: {type: MaxPool, kernel: 2, stride: 2}
conv4: {type: Conv, features: 64, kernel: 3, pad: 1}
bn4: BatchNorm
relu4: Relu
drop4: {type: Dropout, rate: 0.25, inverted: true}
pool4: {type: AvgPool, kernel: 3, stride: 2}
output: {type: Dense, features: classes, std: 0.01}
