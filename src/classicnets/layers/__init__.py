"""Flax layers, and `Network`, the table that names them."""

from classicnets.layers.activations import Relu, Sigmoid, Tanh
from classicnets.layers.base import Layer
from classicnets.layers.dropout import Dropout
from classicnets.layers.linear import Conv, Dense
from classicnets.layers.lrn import Lrn
from classicnets.layers.network import Network
from classicnets.layers.pooling import AvgPool, MaxPool

__all__ = [
    "AvgPool",
    "Conv",
    "Dense",
    "Dropout",
    "Layer",
    "Lrn",
    "MaxPool",
    "Network",
    "Relu",
    "Sigmoid",
    "Tanh",
]
