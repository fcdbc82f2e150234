"""Machines, priors, channels, patterns, selections and students: frozen values."""
