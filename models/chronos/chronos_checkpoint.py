"""A Chronos checkpoint, read without the library, which takes seconds to import."""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from netts_protocol import Task
from netts_protocol.toolkit.pretrained import median_and_quantiles


class Checkpoint:
    """A folder that holds the given architecture, with the task's quantiles."""

    def __init__(self, folder: Path, architecture: str, task: Task) -> None:
        self.folder, self.architecture = folder, architecture
        self.config: dict[str, Any] = json.loads((folder / "config.json").read_bytes())
        if (named := self.config.get("architectures")) and named != [architecture]:
            raise ValueError(f"its config.json names {named}")
        self.parameter_count = sum(tensor.numel() for tensor in self.tensors().values())
        if not self.parameter_count:
            raise ValueError("it has no weights in a .safetensors file")

        # The library has no default for these three.
        shape = self.config["chronos_config"]
        self.longest_context: int = shape["context_length"]
        self.patch: int = shape["input_patch_size"]
        self.outputs = median_and_quantiles(shape["quantiles"], task)

    def tensors(self) -> dict[str, Tensor]:
        files = self.folder.glob("*.safetensors")
        return {name: tensor for path in files for name, tensor in load_file(path).items()}
