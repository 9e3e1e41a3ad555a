"""Pattern files: bytes to a Document and back, one module a format.

A file is read by its content, never by its name, and written in the format that its name ends in.
`reading` is imported apart, since a job on arrays has no need of it.
"""

from lifelab._formats.document import Document
from lifelab._formats.writing import check_output, encode, write

__all__ = ["Document", "check_output", "encode", "write"]
