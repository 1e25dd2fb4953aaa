version: 1
description: A tower of units, each fed by the inputs and the unit below, learns 6-bit parity.
data: {dataset: parity, bits: 6}
strategy: tower
