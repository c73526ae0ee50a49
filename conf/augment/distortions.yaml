# The kinds are those of the LeNet-5 paper, which does not give their sizes.
shift: 0.07
zoom: 0.1
squeeze: 0.1
shear: 0.2
