version: 1
description: Learned penalties and pruning leave few of a declared layer's weights on the wines.
data: {dataset: wine}
network: {layers: [{size: 8, activation: silu}]}
rule: evidence
