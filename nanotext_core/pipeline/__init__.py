"""The stages that combine other packages: run, train, evaluate and convert."""
