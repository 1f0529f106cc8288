"""Makes operators for PyTorch and JAX of the functions that Rust exports. cukiln wrote this file."""

import importlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

__all__ = ["Operator"]

# From some of a call's inputs, by their names, to an output's shape and dtype.
Output = Callable[..., tuple[Sequence[Any], Any]]

_SCHEMA_TYPES = {"Tensor": "Tensor", "Float": "float", "Int": "SymInt", "Bool": "bool"}
_SCALARS: dict[str, tuple[type, type]] = {"Float": (Real, float), "Int": (Integral, int), "Bool": (bool, bool)}
_PACKAGE = __name__.rpartition(".")[0]
_native = importlib.import_module(f"{_PACKAGE}._native")


class Operator:
    """An exported function whose mutable tensors are results, which the framework allocates.

    Each keyword names one of those tensors. Its value takes any of the other arguments, by their
    names, and returns the tensor's shape and dtype. A dtype may also be a name, such as "float32".

        Operator(scale, out=lambda x: (x.shape, x.dtype))
    """

    def __init__(self, function: Callable[..., None], /, **outputs: Output) -> None:
        name = getattr(function, "__name__", "")
        if name not in _native._parameters or getattr(_native, name) is not function:
            raise TypeError(f"{function!r} is not a function of {_native.__name__}")
        kinds: dict[str, str] = dict(_native._parameters[name])
        written = [parameter for parameter, kind in kinds.items() if kind == "TensorMut"]
        if not written or "Tensor" not in kinds.values():
            raise TypeError(f"{name}() cannot be an operator, which reads one tensor and writes another")
        if set(outputs) != set(written):
            raise TypeError(f"{name}() writes {', '.join(written)}: give the shape of each, and of no other")
        self._function, self._name = function, name
        self._inputs = {parameter: kind for parameter, kind in kinds.items() if parameter not in written}
        self._outputs = {it: (outputs[it], list(inspect.signature(outputs[it]).parameters)) for it in written}
        for output, (_, needs) in self._outputs.items():
            if unknown := [need for need in needs if need not in self._inputs]:
                raise TypeError(f"the shape of `{output}` asks for `{unknown[0]}`, which is no input of {name}()")
        either = inspect.Parameter.POSITIONAL_OR_KEYWORD
        self._signature = inspect.Signature([inspect.Parameter(parameter, either) for parameter in self._inputs])

    def _shapes(self, inputs: Mapping[str, Any]) -> Iterator[tuple[Sequence[Any], Any]]:
        return (output(**{need: inputs[need] for need in needs}) for output, needs in self._outputs.values())

    def _tensors(self, inputs: Mapping[str, Any]) -> list[Any]:
        return [inputs[name] for name, kind in self._inputs.items() if kind == "Tensor"]

    def _describe(self, function: Callable[..., Any]) -> Callable[..., Any]:
        function.__name__ = function.__qualname__ = self._name
        function.__doc__ = self._function.__doc__
        vars(function)["__signature__"] = self._signature
        return function

    def for_torch(self) -> Any:
        """Defines `torch.ops.PACKAGE.FUNCTION`, and returns what `torch.library.custom_op` does."""
        import torch

        def allocate(inputs: Mapping[str, Any]) -> list[Any]:
            first = self._tensors(inputs)[0]
            return [
                first.new_empty(tuple(shape), dtype=getattr(torch, dtype) if isinstance(dtype, str) else dtype)
                for shape, dtype in self._shapes(inputs)
            ]

        def run(*arguments: Any) -> Any:
            inputs = dict(zip(self._inputs, arguments, strict=True))
            outputs = allocate(inputs)
            self._function(**inputs, **dict(zip(self._outputs, outputs, strict=True)))
            return _one_or_tuple(outputs)

        def trace(*arguments: Any) -> Any:
            return _one_or_tuple(allocate(dict(zip(self._inputs, arguments, strict=True))))

        takes = ", ".join(f"{_SCHEMA_TYPES[kind]} {name}" for name, kind in self._inputs.items())
        schema = f"({takes}) -> ({', '.join('Tensor' for _ in self._outputs)})"
        operator = torch.library.custom_op(
            f"{_PACKAGE}::{self._name}", self._describe(run), mutates_args=(), schema=schema
        )
        operator.register_fake(trace)
        return operator

    def for_jax(self) -> Callable[..., Any]:
        """Returns a function of JAX's arrays, which `jax.jit` can trace. Its scalars must be static."""
        import jax

        target = f"{_PACKAGE}.{self._name}"
        for platform, address in _native._xla_handlers.items():
            jax.ffi.register_ffi_target(target, jax.ffi.pycapsule(address), platform=platform)

        def run(*positional: Any, **named: Any) -> Any:
            inputs = self._signature.bind(*positional, **named).arguments
            # JAX may narrow the dtype of another library's array, and the results' must follow that.
            inputs |= {name: jax.numpy.asarray(inputs[name]) for name in inputs if self._inputs[name] == "Tensor"}
            results = [jax.ShapeDtypeStruct(tuple(shape), dtype) for shape, dtype in self._shapes(inputs)]
            scalars = {
                name: self._attribute(name, value) for name, value in inputs.items() if self._inputs[name] != "Tensor"
            }
            call = jax.ffi.ffi_call(target, results, vmap_method="sequential")
            return _one_or_tuple(call(*self._tensors(inputs), **scalars, **{"cukiln.function": self._name}))

        return self._describe(run)

    def _attribute(self, name: str, value: Any) -> str:
        """A scalar as the text that the XLA handler parses."""
        import numpy

        kind, value = self._inputs[name], value.item() if isinstance(value, numpy.generic) else value
        accepted, convert = _SCALARS[kind]
        if not isinstance(value, accepted):
            raise TypeError(f"{self._name}(): `{name}` must be a static {kind.lower()}, but is {value!r}")
        return repr(convert(value)).lower()


def _one_or_tuple(values: Sequence[Any]) -> Any:
    return values[0] if len(values) == 1 else tuple(values)
