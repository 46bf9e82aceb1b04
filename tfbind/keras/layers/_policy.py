"""The dtype in which a layer computes and keeps its weights."""

from __future__ import annotations

from typing import Any

from tfbind._values import dtypes
from tfbind.keras._settings import floatx


class DTypePolicy:
    """One dtype for both computation and weights. Mixed and quantized policies are refused."""

    name: str

    def __init__(self, name: Any = None) -> None:
        if isinstance(name, dict):
            name = name.get("config", name).get("name") or name.get("class_name")
        if isinstance(name, DTypePolicy):
            name = name.name
        if name is None:
            name = floatx()
        if isinstance(name, str) and (name.startswith("mixed_") or "_from_" in name or "Policy" in name):
            raise ValueError(f"The dtype policy {name!r} is not supported. Use one dtype, such as 'float32'.")
        try:
            self._dtype = dtypes.as_dtype(name)
        except TypeError:
            raise ValueError(f"`dtype` must name a dtype, such as 'float32', but got {name!r}.") from None
        self.name = self.compute_dtype = self.variable_dtype = self._dtype.name

    def get_config(self) -> dict[str, Any]:
        """The arguments that make this policy again."""
        return {"name": self.name}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> DTypePolicy:
        """The policy for what `get_config` gave."""
        return cls(config.get("name"))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DTypePolicy) and other.name == self.name

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f'<DTypePolicy "{self.name}">'
