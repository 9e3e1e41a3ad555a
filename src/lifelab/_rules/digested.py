"""Values that hold arrays, and so are compared, hashed and shown by a digest of their content."""


class Digested:
    """A value whose repr is the same in every process."""

    _digest: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Digested) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._digest})"
