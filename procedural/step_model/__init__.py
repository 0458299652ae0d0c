"""Models of step relevance and order (Zhou et al. 2019), and their integer program."""
