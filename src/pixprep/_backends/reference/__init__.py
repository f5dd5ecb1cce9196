"""The kernels in plain NumPy. They define the right result, and stand in for a missing extension."""

# ruff: noqa: F403
from pixprep._backends.reference.augmentation import *
from pixprep._backends.reference.batch import *
from pixprep._backends.reference.blur import *
from pixprep._backends.reference.convert import *
from pixprep._backends.reference.detection import *
from pixprep._backends.reference.files import *
from pixprep._backends.reference.frames import *
from pixprep._backends.reference.masks import *
from pixprep._backends.reference.resizing import *
from pixprep._backends.reference.sampling import *
