"""From the probability of each pair's order to one consistent partial order."""
