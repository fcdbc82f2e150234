"""Auditing a user's table of features and labels, in three layers.

The rows: `dataset` picks them, with `labels`, and checks them by `leakage` and `replicates`.
The statistics: `splits`, `learners`, `resampling`, `estimates`, `permutation` and `intervals`;
for planes, `separability` and `worst_gap`.
The report: `examine` has each part add its `findings`, and ends with `verdict` and `methods`.
"""
