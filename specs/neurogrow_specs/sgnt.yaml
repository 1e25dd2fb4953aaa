version: 1
description: A self-generating neural tree sorts the irises into a small hierarchy of prototypes.
data: {dataset: iris}
strategy: {name: sgnt, attribute_weights: equal, max_children: 3, purity: 0.9, min_rows: 8}
