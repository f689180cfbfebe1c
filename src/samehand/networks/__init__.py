"""The paper's networks. The only package that imports PyTorch."""
