"""The stated limits. Input past one of them is refused before any work is done on it."""

FORMAT_VERSION = 3

YAML_BYTES = 128_000
YAML_VALUES = 200_000  # once aliases are expanded
JSON_BYTES = 128_000_000
JSON_VALUES = 6_000_000
JSON_CONTAINERS = 1_200_000
NESTING = 32
NEURONS = 200_000
PARAMETERS = 4_000_000
WORDS = 64  # that count in one text
TRUTH_TABLE_INPUTS = 16
