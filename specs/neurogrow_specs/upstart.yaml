version: 1
description: Upstart grows a tree of daughters that correct their parents, on a random Boolean function.
data: {dataset: boolean, function: random, bits: 5}
strategy: upstart
