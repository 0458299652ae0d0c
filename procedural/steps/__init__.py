"""From what sources say to sequences of key steps: summarize, cluster, align and rank."""
