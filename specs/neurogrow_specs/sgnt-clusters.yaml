version: 1
description: With no labels, a self-generating neural tree sorts the irises into a hierarchy and three clusters.
data: {dataset: iris, task: clustering, ignore: [species]}
strategy: {name: sgnt, clusters: 3, max_children: 3, min_rows: 10}
