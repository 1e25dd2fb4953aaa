version: 1
description: Fisher's irises, with every choice left to the defaults.
data: {dataset: iris}
