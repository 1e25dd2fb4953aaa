version: 1
description: Quasi-Newton descent trains one declared layer on the wines.
data: {dataset: wine}
network: {layers: [{size: 4, activation: tanh}]}
rule: {name: lbfgs, weight_decay: 0.1}
