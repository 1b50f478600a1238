"""The voters, which pick a class or quantiles. `model.vote` and `hdl.vote` have their models and circuits."""
