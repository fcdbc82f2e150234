"""Running independent jobs here, on local processes or on a cluster, with equal results."""
