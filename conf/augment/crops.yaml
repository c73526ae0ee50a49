# For images of which nothing is known. No mirrors, which would spoil digits and letters.
crop: 0.887
pca: 0.1
