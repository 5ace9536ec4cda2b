"""Compiled kernels on disk. Whatever goes wrong here costs a compilation, and never the job.

numba's own cache watches one source file, trusts what it reads, and cannot say what it holds
until numba has been imported.
"""

import hashlib
import os
import pickle
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

_CHECKSUM_BYTES = 32


class KernelCache:
    """Stands in for a numba dispatcher's cache. `name` changes whenever the kernel does."""

    def __init__(self, name: str) -> None:
        self.name = f"{name}.{sys.implementation.cache_tag}"

    def is_filled(self) -> bool:
        with suppress(OSError):
            return any(any(each.glob(f"{self.name}.*.nbc")) for each in _cache_folders())
        return False

    def load_overload(self, signature: Any, context: Any) -> Any:
        from numba.core.compiler import CompileResult
        from numba.core.runtime import rtsys

        for path in self._paths(signature, context.codegen()):
            with suppress(Exception):
                content = path.read_bytes()
                checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if hashlib.sha256(payload).digest() == checksum:
                    # All that machine code needs. Readying the compiler takes ten times as long.
                    rtsys.initialize(context)
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        from numba.core.serialize import dumps

        for path in self._paths(signature, compiled.codegen):
            # Others may be reading the file, or writing it too, so it appears all at once.
            draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
            with suppress(Exception):
                payload = dumps(compiled._reduce())
                path.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(path)
                return
            with suppress(OSError):
                draft.unlink()

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        import numba

        build = repr((numba.__version__, codegen.magic_tuple(), signature))
        file = f"{self.name}.{hashlib.sha256(build.encode()).hexdigest()[:12]}.nbc"
        return [folder / file for folder in _cache_folders()]


def _cache_folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen, "scfgc")]
    folders = [Path(_cache_folders.__code__.co_filename).parent / "__pycache__"]
    with suppress(RuntimeError):  # There is no home folder.
        folders.append(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "scfgc"))
    return folders
