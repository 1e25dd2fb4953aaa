version: 1
description: A layer of eight units learns the wines, and then loses the edges, inputs and units that do not help.
data: {dataset: wine}
network: {layers: [{size: 8, activation: tanh}]}
rule: {name: backprop, optimizer: lbfgs, weight_decay: 0.1}
refine: [prune]
