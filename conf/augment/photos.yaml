# The AlexNet paper's: 227 of 256 pixels, mirrors, and colour jitter.
crop: 0.887
mirror: true
pca: 0.1
