"""The hook's benchmark with all rules enforced, and given what they are inert without."""

from benchmarks.hook import every_rule, main

if __name__ == "__main__":
    main(every_rule())
