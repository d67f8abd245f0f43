"""M-DA-BiLSTM, which reads a Chinese text in several views at once."""
