"""Read, check, convert, shift and corrupt label files."""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported when first used, since PyTorch and FFmpeg are slow to load.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
