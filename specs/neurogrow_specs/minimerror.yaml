version: 1
description: Minimerror finds the line with the fewest possible errors, 5, on 4-bit parity.
data: {dataset: parity, bits: 4}
strategy: fixed
rule: minimerror
