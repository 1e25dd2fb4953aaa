version: 1
description: Under weight decay, a layer of 20 units has far fewer effective parameters than the 61 that are counted.
data: {dataset: sine, points: 100, noise: 0.3}
network:
  layers: [{size: 20, activation: tanh}]
rule: {name: lbfgs, weight_decay: 0.1}
stop: {criterion: gpe}
