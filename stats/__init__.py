"""Statistics from signals and labels to tidy tables. Nothing here reads or writes a file.

`__init__.pyi` lists the public names. Each is imported on first use, so that `Plan` loads no numba.
No module may share a name with one of them, since importing that module would shadow it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
