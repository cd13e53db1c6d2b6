"""Writing a trained policy as an ONNX model, so that any ONNX runtime can play it without Ludogym or torch."""

import json
import shlex
from typing import Any

import ludogym
from ludogym.envs.errors import LudogymError, printable
from ludogym.policies._adapters.onnx_models import FORMAT, LOGITS, METADATA_KEY, VERSION, require_onnx
from ludogym.policies._inference.network import NetworkPolicy

# The model needs only old operators, so it declares an old version, which the most runtimes can open.
OPSET = 13
IR_VERSION = 7
OBSERVATIONS = "observations"
VALUES = "values"


def to_onnx(policy: NetworkPolicy) -> bytes:
    """A model from `observations` (n, size) to `logits` (n, actions), with no mask applied, and `values` (n,)."""
    setup = policy.setup
    try:
        if policy.lens:
            raise LudogymError(
                "it reads the features of a lens, which are compiled code that ONNX cannot hold. Teach a network that "
                f"reads the raw observation, and export that: ludogym train {setup.game} --lens 0 "
                f"--teacher {printable(shlex.quote(policy.name))} --imitation-steps 5000000 --steps 5000000"
            )
        require_onnx("onnx")
    except LudogymError as error:
        raise LudogymError(f"cannot export '{printable(policy.name)}': {error}") from None
    from onnx import helper

    model = helper.make_model(
        _graph(policy),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="ludogym",
        producer_version=ludogym.__version__,
    )
    description = {
        "format": FORMAT,
        "version": VERSION,
        "game": setup.game,
        "options": setup.options,
        "observation_version": setup.spec.observation_version,
        "kinds": list(setup.kinds),
        "actions": list(setup.actions),
        "deterministic": bool(policy.deterministic),
    }
    helper.set_model_props(model, {METADATA_KEY: json.dumps(description)})
    return bytes(model.SerializeToString())


def _graph(policy: NetworkPolicy) -> Any:
    """The policy's ReLU perceptron. Its last layer has a row for each action's logit, and then one for the value."""
    from onnx import TensorProto, helper, numpy_helper

    nodes = []
    weights: dict[str, Any] = {}
    activations = OBSERVATIONS
    *hidden, (last_weight, last_bias) = policy.layers
    for index, (weight, bias) in enumerate(hidden):
        layer = f"hidden{index}"
        weights |= {f"{layer}.weight": weight, f"{layer}.bias": bias}
        nodes.append(helper.make_node("Gemm", [activations, f"{layer}.weight", f"{layer}.bias"], [layer], transB=1))
        activations = f"{layer}.relu"
        nodes.append(helper.make_node("Relu", [layer], [activations]))

    weights |= {"policy.weight": last_weight[:-1], "policy.bias": last_bias[:-1]}
    nodes.append(helper.make_node("Gemm", [activations, "policy.weight", "policy.bias"], [LOGITS], transB=1))
    weights |= {"value.weight": last_weight[-1], "value.bias": last_bias[-1:]}
    nodes.append(helper.make_node("MatMul", [activations, "value.weight"], ["value.product"]))
    nodes.append(helper.make_node("Add", ["value.product", "value.bias"], [VALUES]))

    def batch_of(name: str, *shape: int) -> Any:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", *shape])

    return helper.make_graph(
        nodes,
        f"ludogym_{policy.setup.game}",
        [batch_of(OBSERVATIONS, policy.setup.layout.size)],
        [batch_of(LOGITS, policy.setup.num_actions), batch_of(VALUES)],
        [numpy_helper.from_array(values, name) for name, values in weights.items()],
    )
