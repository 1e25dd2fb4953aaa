version: 1
description: A pyramid of units, each fed by the inputs and all units below, learns 6-bit parity.
data: {dataset: parity, bits: 6}
strategy: pyramid
