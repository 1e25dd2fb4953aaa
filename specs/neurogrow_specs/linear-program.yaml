version: 1
description: An exact test of linear separability. Errors remain on XOR, so no line can separate it.
data: {dataset: boolean, function: xor}
strategy: fixed
rule: linear-program
