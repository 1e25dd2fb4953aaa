version: 1
description: Backpropagation, a pattern at a time, teaches XOR to a layer of logistic units.
data: {dataset: boolean, function: xor}
network:
  inputs: [x1, x2]
  neurons:
    h1: {activation: logistic, sources: [x1, x2]}
    h2: {activation: logistic, sources: [x1, x2]}
    h3: {activation: logistic, sources: [x1, x2]}
    y: {activation: logistic, sources: [h1, h2, h3]}
  outputs: [y]
rule: {name: backprop, optimizer: sgd, batch_size: 1, learning_rate: 0.5, momentum: 0.9, loss: squared, epochs: 2000}
