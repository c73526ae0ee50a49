"""Flax layers, and `Network`, the table that names them."""

from classicnets.layers.activations import Relu, ScaledTanh, Sigmoid, Tanh
from classicnets.layers.base import Layer
from classicnets.layers.batch_norm import BatchNorm
from classicnets.layers.dropout import Dropout
from classicnets.layers.lenet5 import Pad, Rbf, SparseConv, Subsample
from classicnets.layers.linear import Conv, Dense, Local
from classicnets.layers.lrn import Lrn, SpatialLrn
from classicnets.layers.module import Module
from classicnets.layers.network import Network
from classicnets.layers.pooling import AvgPool, GlobalAvgPool, MaxPool

__all__ = [
    "AvgPool", "BatchNorm", "Conv", "Dense", "Dropout", "GlobalAvgPool", "Layer", "Local", "Lrn",
    "MaxPool", "Module", "Network", "Pad", "Rbf", "Relu", "ScaledTanh", "Sigmoid", "SparseConv",
    "SpatialLrn", "Subsample", "Tanh",
]  # fmt: skip
