# The site's sidebar. A page that is missing here fails the build.
root: README
subtrees:
  - caption: Learn
    entries:
      - file: docs/tutorial
      - file: docs/loans
      - file: docs/constraints
      - file: docs/learning
      - file: docs/gallery
  - caption: Use
    entries:
      - file: docs/data
      - file: docs/strategies
        entries:
          - file: docs/algorithms/widen
          - file: docs/algorithms/cascade
          - file: docs/algorithms/dnc
          - file: docs/algorithms/splitting
          - file: docs/algorithms/kolmogorov
          - file: docs/algorithms/ran
          - file: docs/algorithms/sgnt
          - file: docs/algorithms/fixed
          - file: docs/algorithms/threshold-strategies
          - file: docs/algorithms/neural-tree
          - file: docs/algorithms/threshold-rules
          - file: docs/algorithms/gradient-rules
          - file: docs/algorithms/criteria
          - file: docs/algorithms/refiners
      - file: docs/scores
      - file: docs/explanations
      - file: docs/diagrams
      - file: docs/report
      - file: docs/compare
      - file: docs/export
      - file: docs/microcontrollers
      - file: docs/python
      - file: docs/plugins
  - caption: Look up
    entries:
      - file: docs/commands
      - file: docs/spec
      - file: docs/reference
      - file: docs/model-format
  - caption: Figures
    entries:
      - file: docs/benchmark
      - file: docs/published-results
      - file: docs/performance
      - file: docs/chip-benchmark
  - caption: Project
    entries:
      - file: docs/architecture
      - file: docs/contributing
      - file: CHANGELOG
