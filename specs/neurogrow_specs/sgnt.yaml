version: 1
description: A self-generating neural tree sorts the irises into a few prototypes.
data: {dataset: iris}
strategy: {name: sgnt, attribute_weights: equal, purity: 0.9, min_rows: 8}
