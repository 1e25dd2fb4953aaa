version: 1
description: Adam under learned penalties trains one declared layer on the wines, and sets idle weights to 0.
data: {dataset: wine}
network: {layers: [{size: 8, activation: silu}]}
rule: evidence
