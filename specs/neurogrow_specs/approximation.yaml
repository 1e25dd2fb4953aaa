version: 1
description: One layer of sigmoid units and a linear output approximate a sine.
data: {dataset: sine, noise: 0.05}
network:
  layers: [{size: 4, activation: logistic}]
rule: {name: backprop, optimizer: lbfgs, epochs: 500}
