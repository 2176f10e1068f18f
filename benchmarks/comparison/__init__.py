"""LLARS beside Potato and Label Studio, on the same study in the same run."""
