version: 1
description: One perceptron tells pixel images of crosses from noughts.
data: {dataset: crosses-and-noughts}
strategy: fixed
rule: delta
