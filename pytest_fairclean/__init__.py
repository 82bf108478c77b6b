"""Tell whether cleaning your data makes a model less fair.

`__init__.pyi` lists the public names. Each is imported on first use, because pytest loads this
package in every run.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
