# The site's sidebar. A page that is missing here fails the build.
root: README
subtrees:
  - caption: Learn
    entries:
      - file: docs/tutorial
      - file: docs/loans
      - file: docs/constraints
      - file: docs/learning
  - caption: Use
    entries:
      - file: docs/data
      - file: docs/strategies
        entries:
          - file: docs/algorithms/widen
          - file: docs/algorithms/smooth-strategies
          - file: docs/algorithms/trees
          - file: docs/algorithms/fixed
          - file: docs/algorithms/threshold-strategies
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
  - caption: Project
    entries:
      - file: docs/architecture
      - file: docs/contributing
      - file: benchmarks/README
      - file: CHANGELOG
