"""Neural networks that choose their own size.

`__init__.pyi` lists the public API, for programs and for plugins. Each name is imported when it is
first used, so that a command loads only what it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
