version: 1
description: A layer of ten perceptrons learns the ten digits, each unit with its own δ.
data: {dataset: pixel-digits}
strategy: fixed
rule: {name: delta, learning_rate: 1, falling: true}
