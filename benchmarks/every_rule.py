"""The hook's benchmark with all rules enforced, and given what they are inert without."""

from benchmarks.conditions import every_rule
from benchmarks.hook import main

if __name__ == "__main__":
    main(every_rule())
