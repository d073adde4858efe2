"""The pretrained models: a manifest, and a folder for each."""
