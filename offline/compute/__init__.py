"""Where the heavy steps run, and whether they fit."""
