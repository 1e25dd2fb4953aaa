version: 1
description: No growth; two declared hidden layers learn the iris species.
data: {dataset: iris}
network:
  layers:
    - {size: 4, activation: tanh}
    - {size: 3, activation: tanh}
strategy: fixed
rule: {name: backprop, optimizer: lbfgs, weight_decay: 0.1}
