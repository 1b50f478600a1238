"""The search for the best core: its kind of neuron, its sizes and its ticks, within any goals."""
