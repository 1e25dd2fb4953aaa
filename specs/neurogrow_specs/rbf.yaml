version: 1
description: A radial-basis-function network. The Gaussian bumps stay put, and only the output learns.
data: {dataset: sine, noise: 0.05}
network:
  inputs: [x]
  neurons:
    b1: {activation: gaussian, centre: {x: -3}, frozen: true}
    b2: {activation: gaussian, centre: {x: -1.5}, frozen: true}
    b3: {activation: gaussian, centre: {x: 0}, frozen: true}
    b4: {activation: gaussian, centre: {x: 1.5}, frozen: true}
    b5: {activation: gaussian, centre: {x: 3}, frozen: true}
    y: {activation: linear, sources: [b1, b2, b3, b4, b5]}
  outputs: [y]
rule: {name: backprop, optimizer: lbfgs}
