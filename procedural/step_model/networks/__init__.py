"""The paper's LSTM and our default network, with the batches that they read."""
