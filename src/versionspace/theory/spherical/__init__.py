"""The spherical perceptron. `routes` says which function answers what.

the rules and gibbs        rules, penalized and tuning solve convex_saddle, whose sides are
                           examples or clusters, and spectrum
chosen examples, and L1    selected_rules, l1_rules and selected_tuning solve isotropic_saddle,
                           whose averages are in kept_examples
bayes and amp              bayes for any patterns; posterior for sparse teachers or a selection
the extreme students       extremes, and rsb/
at a temperature           thermal and thermal_gibbs, on volume and thermal_step
"""
