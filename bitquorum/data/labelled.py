"""What scoring and calibration need of some examples, whether they are a table's rows or a signal's windows."""

from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from bitquorum.circuit.signal.windows import Windows
from bitquorum.circuit.words import Words


class Labelled(Protocol):
    """`data.encoding.Rows` explains each of these."""

    @property
    def words(self) -> Words | Windows: ...

    @property
    def targets(self) -> NDArray[Any]: ...

    @property
    def groups(self) -> NDArray[np.int64]: ...

    @property
    def weights(self) -> NDArray[np.float32]: ...

    @property
    def unfamiliar(self) -> NDArray[np.bool_]: ...

    @property
    def far(self) -> NDArray[np.bool_]: ...

    def __len__(self) -> int: ...

    def take(self, indices: slice, /) -> Self: ...
