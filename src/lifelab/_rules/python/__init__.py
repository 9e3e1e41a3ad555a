"""Rules written as Python functions. Calling the function cell by cell defines the rule.

A `model` is some functions in the order that they act. `capture` takes a private copy of each
`function`, `lifelab._rules.symbolic` finds its graph, and `trials` checks that against plain
`calls`, which also word every error and run a function that has no graph.
"""
