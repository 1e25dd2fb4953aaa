version: 1
description: Two Boolean targets at once, the sum and the carry of two bits.
data: {dataset: half-adder}
strategy: upstart
