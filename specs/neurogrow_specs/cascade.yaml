version: 1
description: Cascade-correlation solves 6-bit parity with a few Gaussian units, each fed by all before it.
data: {dataset: parity, bits: 6}
strategy: {name: cascade, activations: gaussian}
