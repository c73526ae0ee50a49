"""VGG (Simonyan and Zisserman, 2014), under the letters of its table 1."""

from enum import StrEnum

from classicnets.layers import BatchNorm, Conv, Dense, Dropout, Layer, Lrn, MaxPool, Network, Relu
from classicnets.settings import check_range

WIDTHS = (64, 128, 256, 512, 512)
# Each block's kernel sizes.
KERNELS = {
    "a":     ("3",  "3",  "33",   "33",   "33"),
    "a_lrn": ("3",  "3",  "33",   "33",   "33"),
    "b":     ("33", "33", "33",   "33",   "33"),
    "c":     ("33", "33", "331",  "331",  "331"),
    "d":     ("33", "33", "333",  "333",  "333"),
    "e":     ("33", "33", "3333", "3333", "3333"),
}  # fmt: skip

Column = StrEnum("Column", "a a_lrn b c d e")
Head = StrEnum("Head", "paper small")


def vgg(
    classes: int,
    column: Column = Column.d,
    batch_norm: bool = False,
    head: Head = Head.paper,
    dropout: float = 0.5,
) -> Network:
    check_range("model.dropout", dropout, 0, 0.99)
    table: dict[str, Layer] = {}
    for block, (width, kernels) in enumerate(zip(WIDTHS, KERNELS[column], strict=True), 1):
        for number, kernel in enumerate(map(int, kernels), 1):
            table[f"conv{block}_{number}"] = Conv(width, kernel, pad=kernel // 2)
            if batch_norm:
                table[f"bn{block}_{number}"] = BatchNorm()
            table[f"relu{block}_{number}"] = Relu()
        if column is Column.a_lrn and block == 1:
            table["norm1"] = Lrn()
        table[f"pool{block}"] = MaxPool(2, 2)
    hidden, drop = Dense(4096 if head is Head.paper else 512), Dropout(dropout, inverted=True)
    return Network(table | {
        "fc6": hidden, "relu6": Relu(), "drop6": drop,
        "fc7": hidden, "relu7": Relu(), "drop7": drop,
        "fc8": Dense(classes, std=0.01),
    })  # fmt: skip
