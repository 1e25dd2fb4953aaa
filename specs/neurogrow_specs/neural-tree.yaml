version: 1
description: A tree of perceptrons divides the irises until each leaf holds one species.
data: {dataset: iris}
strategy: neural-tree
stop: {exact: true}
