"""Seats for ONNX models, the form `FILE.onnx`. onnxruntime runs the model, which holds no code of its own."""

import warnings
from collections.abc import Iterator
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ludogym.envs._io.documents import parse_document
from ludogym.envs._io.text_files import check_file, shown_path
from ludogym.envs.authoring.record import Array
from ludogym.envs.errors import LudogymError, printable, shown
from ludogym.envs.setup import Setup
from ludogym.policies._adapters.logits import BLOCK, LogitsPolicy, check_logits, describe_error, in_blocks

METADATA_KEY = "ludogym"  # Under this key, a model from `ludogym export` describes itself in JSON.
FORMAT = "ludogym-onnx"
VERSION = 1
LOGITS = "logits"
MAX_BYTES = (2 << 30) - 1  # The most that a protocol buffer can hold.
MAX_METADATA = 1 << 20
MAX_FIXED_BATCH = 1 << 16
_FATAL_ONLY = 4  # A level of onnxruntime's log. Its errors reach us as exceptions, and need not be printed too.
_RANDOM_OPERATORS = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}
_TYPES = {"float": "float32", "double": "float64"}  # ONNX's other names for numbers are NumPy's.


def require_onnx(*packages: str) -> None:
    if not all(map(find_spec, packages)):
        raise LudogymError("it needs the onnx extra: pip install 'ludogym[onnx]'")


def read_onnx(path: Path, name: str, deterministic: bool) -> "OnnxPolicy":
    """Make a bot of an ONNX file. Weights that lie in a file beside it, as torch saves them, are read too."""
    try:
        check_file(path, MAX_BYTES)
        require_onnx("onnx", "onnxruntime")
        import onnx
        from google.protobuf.message import DecodeError

        try:
            model = onnx.load(path, "protobuf")
        except DecodeError:
            model = onnx.ModelProto()
        if not model.HasField("graph"):
            raise LudogymError("it is not an ONNX model")
        text = next((entry.value for entry in model.metadata_props if entry.key == METADATA_KEY), None)
        description = {} if text is None else parse_document(text, FORMAT, VERSION, MAX_METADATA)
        policy = OnnxPolicy(model.SerializeToString(), name, deterministic, description)
    except Exception as error:
        raise LudogymError(f"cannot load {shown_path(path)}: {describe_error(error)}") from error
    if drawing := sorted(_RANDOM_OPERATORS.intersection(_operators_behind(model.graph, policy.output))):
        warnings.warn(
            f"'{printable(name)}' draws random numbers of its own, in {drawing[0]}, so one seed will not give one "
            "result. Export the model in evaluation mode, with its logits as the output",
            stacklevel=2,
        )
    return policy


def _operators_behind(graph: Any, output: str) -> Iterator[str]:
    """The operators on which an output depends. A graph lists each node after those that it reads."""
    needed = {output}
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            yield node.op_type


class OnnxPolicy(LogitsPolicy):
    """A bot whose ONNX model maps observations, and masks if it has an input for them, to logits.

    It holds the model's bytes, so a copy plays without the file, in any process.

    Attributes:
        output: The name of the output that is played: "logits" if there is one, or else the first.
    """

    def __init__(self, model: bytes, name: str, deterministic: bool, description: dict[str, Any]) -> None:
        super().__init__(name, deterministic)
        self.deterministic |= description.get("deterministic") is True
        self._model = model
        self._description = description
        outputs = [output.name for output in self._session.get_outputs()]
        self.output = LOGITS if LOGITS in outputs else outputs[0]

        # An input such as "action_mask" comes last, after the observations.
        inputs = sorted(self._session.get_inputs(), key=lambda each: "mask" in each.name.lower())
        if ["mask" in each.name.lower() for each in inputs] not in ([False], [True], [False, True]):
            raise LudogymError(
                "its inputs must be the observations and, if it wants them, the masks, under a name with 'mask' in "
                f"it. They are {shown([each.name for each in inputs])}"
            )
        self._input_types = {each.name: _numpy_type(each) for each in inputs}
        shape = inputs[0].shape
        self._is_batched = len(shape) != 1
        self._rows_a_block = _rows_a_block(shape) if self._is_batched else 1

    def __repr__(self) -> str:
        return f"<ONNX policy {self.name!r}>"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A pool of threads would spin between moves, and not survive a fork.
        options.log_severity_level = _FATAL_ONLY
        return onnxruntime.InferenceSession(self._model, options, ["CPUExecutionProvider"])

    def _check_fit(self, setup: Setup) -> None:
        if described := self._description:
            if described.get("game") != setup.game:
                raise LudogymError(f"it was exported for the game {shown(described.get('game'))}")
            if described.get("kinds") != list(setup.kinds):
                raise LudogymError("it was exported for a deck with other kinds of card")
            if (version := described.get("observation_version")) != setup.spec.observation_version:
                raise LudogymError(f"it reads observations of version {shown(version)}")
        observations = np.zeros((1, setup.layout.size), np.float32)
        self._logits(observations, np.ones((1, setup.num_actions), np.bool_), np.zeros(1, np.uint64))

    def _logits(self, observations: Array, masks: Array, seeds: Array) -> Array:
        return in_blocks(self._forward, self._rows_a_block, observations, masks)[0]

    def _forward(self, observations: Array, masks: Array) -> list[Array]:
        feed = {
            name: (values if self._is_batched else values[0]).astype(dtype, copy=False)
            for (name, dtype), values in zip(self._input_types.items(), (observations, masks), strict=False)
        }
        (logits,) = self._session.run([self.output], feed)
        if not self._is_batched and isinstance(logits, np.ndarray):
            logits = logits.reshape(1, -1)
        return [check_logits(logits, masks)]


def _numpy_type(model_input: Any) -> np.dtype[Any]:
    """onnxruntime spells a type as "tensor(float)"."""
    name = model_input.type.removeprefix("tensor(").removesuffix(")")
    try:
        return np.dtype(_TYPES.get(name, name))
    except TypeError:
        raise LudogymError(f"its input {shown(model_input.name)} must be numbers, not {model_input.type}") from None


def _rows_a_block(shape: list[Any]) -> int:
    """Unless it is told otherwise, an exporter fixes the batch size at that of its example."""
    if not shape or not isinstance(shape[0], int):
        return BLOCK
    if not 1 <= shape[0] <= MAX_FIXED_BATCH:
        raise LudogymError(f"its batch size must be open, or from 1 to {MAX_FIXED_BATCH:,}, not {shape[0]:,}")
    return shape[0]
