"""A stand-in for a GPU, which computes real values on the CPU.

Inside `with Accelerator(T4) as gpu:` torch has a "cuda" device. Its tensors are CPU tensors whose storage is noted as
being on it. One mode watches torch's Python calls, to place tensors and refuse mix-ups. Another watches the operators
under each call on the device, backward passes included, to count waits and imitate the platform's faults.

It knows nothing of time, streams, `torch.compile` or TorchScript, and autocast follows the CPU's list of operators.
"""

import math
import sys
import threading
import warnings
import weakref
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

import torch
import torch._dynamo  # Optimisers import it on first use, and it must meet the real torch.
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.torch_version import TorchVersion
from torch.utils._python_dispatch import TorchDispatchMode

CPU = torch.device("cpu")


class Card(NamedTuple):
    type: str
    name: str
    capability: tuple[int, int] = (0, 0)


A100 = Card("cuda", "NVIDIA A100", (8, 0))
T4 = Card("cuda", "Tesla T4", (7, 5))
GTX_1080 = Card("cuda", "NVIDIA GeForce GTX 1080", (6, 1))  # older than any kernel in PyPI's wheel
MAC = Card("mps", "Apple M2")

ARCHITECTURES = ["sm_75", "sm_80", "sm_86", "sm_90"]
MPS_HAS_SINCE = {"index_copy": "2.8", "scatter_reduce": "2.6", "_amp_foreach_non_finite_check_and_unscale": "2.8"}


def tensors_in(value):
    if isinstance(value, list | tuple):
        return [tensor for part in value for tensor in tensors_in(part)]
    return [value] if isinstance(value, Tensor) and value.layout == torch.strided else []


def is_channels_last(x):
    return x.ndim == 4 and x.stride(1) == 1 and not x.is_contiguous()


def in_tf32(x):
    """Rounded to ten bits after the point."""
    return ((x.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


class Operators(TorchDispatchMode):
    """What happens under one call on the device."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        gpu, name = self.gpu, operator.overloadpacket.__name__.rstrip("_")
        if self.must_wait(operator, name, args):
            gpu.wait()
        if gpu.card.type == "mps":
            self.refuse_as_mps(name, args)
        elif gpu.card.capability < (7, 5) and not name.startswith("empty") and not operator.is_view:
            raise RuntimeError("CUDA error: no kernel image is available for execution on the device")
        if name == "convolution":
            gpu.convolutions[args[0].dtype, is_channels_last(args[0]) or is_channels_last(args[1])] += 1
        if name.startswith("convolution") and args[0].dtype == torch.float32 and gpu.uses_tf32:
            factors = 2 if name == "convolution" else 3
            args = (*map(in_tf32, args[:factors]), *args[factors:])
        result = operator(*args, **kwargs or {})
        if name == "convolution_backward" and gpu.jitter and not torch.backends.cudnn.deterministic:
            for gradient in tensors_in(result):
                gradient += 1e-3 * gradient.std() * torch.randn(gradient.shape, generator=gpu.jitter)
        return result

    @staticmethod
    def must_wait(operator, name, args):
        """Torch tags the operators whose result, or its shape, depends on values."""
        if name in ("index", "index_put", "_index_put_impl"):
            masks = [index for index in tensors_in(args[1]) if index.dtype == torch.bool]
            return bool(masks) and (name == "index" or args[2].numel() > 1)
        return bool({torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operator.tags))

    @staticmethod
    def refuse_as_mps(name, args):
        if name in MPS_HAS_SINCE and torch.__version__ < MPS_HAS_SINCE[name]:
            raise NotImplementedError(f"The operator 'aten::{name}' is not currently implemented for the MPS device.")
        if name == "empty" and math.prod(args[0]) > 2**40:
            raise RuntimeError(f"Invalid buffer size: {math.prod(args[0]) / 2**28:.2f} GB")
        if "batch_norm_backward" in name and torch.__version__ < "2.14" and any(map(is_channels_last, args[:2])):
            raise RuntimeError("BatchNorm's backward pass is wrong for channels-last on MPS before torch 2.14.")


class Calls(TorchFunctionMode):
    """Where the arguments of each call are, and so where its result is."""

    MAY_MIX = frozenset({"__set__", "_has_compatible_shallow_copy_type", "_parse_to", "view_as", "expand_as"})

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, args=(), kwargs=None):
        gpu, name, kwargs = self.gpu, getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            return self.attribute(function, args[0])
        if name in self.MAY_MIX or function is torch.device:
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda", "type_as"):
            return self.move(name, args[0], args[1:], kwargs)
        if name == "pin_memory":
            return args[0].clone()
        if name == "copy_":
            non_blocking = kwargs.get("non_blocking", len(args) > 2 and args[2])
            if isinstance(args[1], Tensor) and gpu.place_of(args[0]) != gpu.place_of(args[1]) and not non_blocking:
                gpu.wait()
            return function(*args, **kwargs)
        kwargs.pop("pin_memory", None)
        source = self.common_place(name, args, kwargs)
        place = source if kwargs.get("device") is None else gpu.resolve(kwargs["device"])
        if (generator := kwargs.get("generator")) is not None and generator.device.type != place.type:
            raise RuntimeError(f"Expected a '{place.type}' device type for generator but found '{generator.device}'")
        if place == source == CPU:
            return function(*args, **kwargs)
        if name in ("tensor", "as_tensor", "new_tensor"):
            values = function(*args, **kwargs | {"device": CPU})
            is_same = any(values is given for given in args)
            return self.move("to", values, (place,), {}) if is_same else self.arrive(values, place, source)
        return self.launch(function, name, args, kwargs | ({"device": CPU} if "device" in kwargs else {}), place)

    def attribute(self, getter, tensor):
        name, place = getattr(getter.__self__, "__name__", ""), self.gpu.place_of(tensor)
        if place == CPU:
            return getter(tensor)
        if name in ("is_cpu", "is_cuda", "is_mps"):
            return name == f"is_{place.type}"
        return place if name == "device" else self.gpu.put(getter(tensor), place)

    def move(self, name, tensor, args, kwargs):
        gpu, source = self.gpu, self.gpu.place_of(tensor)
        args = (kwargs.pop("device", None), *args)
        named = [each for each in args if isinstance(each, str | torch.device | Tensor) or type(each) is int]
        like = named[0] if named and isinstance(named[0], Tensor) else None
        usual = {"cpu": CPU, "cuda": "cuda"}.get(name, source)
        place = gpu.resolve(named[0] if named else usual) if like is None else gpu.place_of(like)
        dtype = next((each for each in (*args, kwargs.pop("dtype", None)) if isinstance(each, torch.dtype)), None)
        non_blocking = kwargs.pop("non_blocking", any(each is True for each in args))
        kwargs["copy"] = kwargs.get("copy", False) or place != source
        result = tensor.to(dtype or (tensor if like is None else like).dtype, **kwargs)
        if place != source and not non_blocking:
            gpu.wait()
        return gpu.put(result, place)

    def arrive(self, values, place, source):
        """Python's numbers reach the device by a blocking copy."""
        self.gpu.wait()
        return self.gpu.put(values.clone() if source == CPU else values, place)

    def common_place(self, name, args, kwargs):
        gpu, given = self.gpu, tensors_in([args, list(kwargs.values())])
        if name in ("__getitem__", "__setitem__") and gpu.place_of(args[0]) != CPU:
            parts = args[1] if isinstance(args[1], tuple) else (args[1],)
            indices = [part for part in parts if getattr(part, "ndim", isinstance(part, list))]
            from_host = [part for part in indices if not isinstance(part, Tensor) or gpu.place_of(part) == CPU]
            sets_number = name == "__setitem__" and not isinstance(args[2], Tensor)
            if from_host or (sets_number and not any(part.dtype == torch.bool for part in indices)):
                gpu.wait()
            given = [tensor for tensor in given if not any(tensor is part for part in from_host)]
            if name == "__setitem__" and not indices and not sets_number and gpu.place_of(args[2]) == CPU:
                gpu.wait()
                given = given[:-1]
        elif name == "__setitem__" and not tensors_in(args[1]) and given[1:] and gpu.place_of(given[1]) != CPU:
            gpu.wait()  # Assigning to a slice is a copy, which may cross.
            return CPU
        is_changed = name.endswith("_") and (not name.endswith("__") or name.startswith("__i"))
        places = {
            place
            for tensor in given
            if (place := gpu.place_of(tensor)) != CPU or tensor.ndim or (is_changed and tensor is given[0])
        }
        if len(places) > 1:
            found = " and ".join(sorted(map(str, places)))
            raise RuntimeError(f"Expected all tensors to be on the same device, but {name} found {found}")
        return places.pop() if places else CPU

    def launch(self, function, name, args, kwargs, place):
        gpu = self.gpu
        if name in ("numpy", "__array__") and not kwargs.get("force"):
            raise TypeError(f"can't convert {place} device type tensor to numpy. Use Tensor.cpu() first.")
        if name in ("tolist", "numpy", "__repr__"):
            gpu.wait()
            return function(*args, **kwargs)
        if name in ("conv2d", "linear", "lstm", "gru"):
            gpu.batch_sizes[len(args[0])] += 1
        gpu.threads.add(threading.current_thread().name)
        with Operators(gpu):
            result = function(*args, **kwargs)
        if name in ("lstm", "gru", "rnn_tanh", "rnn_relu") and place.type == "cuda" and torch.backends.cudnn.enabled:
            self.refuse_as_cudnn(result, training=args[6] if isinstance(args[3], bool) else args[7])
        return gpu.put(result, place)

    @staticmethod
    def refuse_as_cudnn(outputs, training):
        def check(gradient):
            if not training:
                raise RuntimeError("cudnn RNN backward can only be called in training mode")
            if torch.is_grad_enabled():
                raise NotImplementedError("the derivative for '_cudnn_rnn_backward' is not implemented")

        for output in outputs:
            if output.requires_grad:
                output.register_hook(check)


class Event:
    """The device lags: it passes an event only when two later ones have been recorded, or when it is waited for."""

    def __init__(self, gpu):
        self.gpu, self.number = gpu, 0

    def record(self, stream=None):
        self.number = self.gpu.events = self.gpu.events + 1

    def query(self):
        return self.number <= max(self.gpu.events - 2, self.gpu.events_passed)

    def synchronize(self):
        self.gpu.wait()


class Accelerator:
    """`memory` is in bytes. With `jitter`, convolutions' gradients vary unless cuDNN is asked to be deterministic.

    `waits` counts by the line that waited, `batch_sizes` by the size that a layer saw, and `convolutions` by their type
    and whether they were channels-last. `synchronized` lists the devices that were waited for by name.
    """

    def __init__(self, card=A100, *, memory=16 * 2**30, cards=1, torch_version=None, jitter=False):
        self.card, self.memory, self.cards, self.torch_version = card, memory, cards, torch_version
        self.device, self.jitter = torch.device(card.type, 0), torch.Generator() if jitter else None
        self._places, self.allocated, self.events, self.events_passed = {}, 0, 0, 0
        self.sync_debug_mode = "default"
        self.reset()

    def reset(self):
        self.waits, self.batch_sizes, self.convolutions = Counter(), Counter(), Counter()
        self.threads, self.synchronized, self.peak = set(), [], self.allocated

    def wait(self):
        frame, self.events_passed = sys._getframe(), self.events
        while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in ("torch", __name__):
            frame = frame.f_back
        self.waits[f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"] += 1
        if self.sync_debug_mode == "error":
            raise RuntimeError("called a synchronizing CUDA operation")
        if self.sync_debug_mode == "warn":
            warnings.warn("called a synchronizing CUDA operation", stacklevel=1)

    @property
    def uses_tf32(self):
        cudnn = torch.backends.cudnn
        allowed = cudnn.conv.fp32_precision == "tf32" if hasattr(cudnn, "conv") else cudnn.allow_tf32
        allowed = allowed and cudnn.enabled
        return self.card.capability >= (8, 0) and allowed

    def resolve(self, device):
        device = torch.device(self.card.type, device) if isinstance(device, int) else torch.device(device)
        if device.type in ("cpu", "meta"):
            return CPU
        if device.type != self.card.type or (device.index or 0) >= self.cards:
            raise RuntimeError(f"{device}: invalid device ordinal")
        return torch.device(device.type, device.index or 0)

    def place_of(self, tensor):
        return self._places.get(tensor.untyped_storage()._cdata, CPU) if tensor.layout == torch.strided else CPU

    def put(self, result, place):
        for tensor in tensors_in(result) if place != CPU else ():
            if tensor.dtype == torch.float64 and place.type == "mps":
                raise TypeError("Cannot convert a MPS Tensor to float64 dtype as MPS doesn't support float64.")
            if (storage := tensor.untyped_storage())._cdata not in self._places:
                self._allocate(storage, place)
        return result

    def _allocate(self, storage, place):
        if self.allocated + (size := storage.nbytes()) > self.memory:
            if place.type == "mps":
                raise RuntimeError(f"MPS backend out of memory. Tried to allocate {size} bytes.")
            raise torch.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {size} bytes.")
        self._places[storage._cdata] = place
        self.allocated += size
        self.peak = max(self.peak, self.allocated)
        weakref.finalize(storage, self._free, storage._cdata, size)

    def _free(self, key, size):
        del self._places[key]
        self.allocated -= size

    def _synchronize(self, device=None):
        self.synchronized.append(self.resolve(self.device if device is None else device))
        self.wait()

    def _cuda(self):
        name, (major, minor) = self.card.name, self.card.capability
        properties = SimpleNamespace(name=name, major=major, minor=minor, total_memory=self.memory)
        return {
            "is_available": lambda: True,
            "device_count": lambda: self.cards,
            "current_device": lambda: 0,
            "get_arch_list": lambda: ARCHITECTURES,
            "get_device_name": lambda device=None: name,
            "get_device_capability": lambda device=None: (major, minor),
            "get_device_properties": lambda device=None: properties,
            "is_bf16_supported": lambda including_emulation=True: including_emulation or major >= 8,
            "is_current_stream_capturing": lambda: False,
            "mem_get_info": lambda device=None: (self.memory - self.allocated, self.memory),
            "memory_allocated": lambda device=None: self.allocated,
            "memory_reserved": lambda device=None: self.allocated,
            "max_memory_allocated": lambda device=None: self.peak,
            "reset_peak_memory_stats": lambda device=None: setattr(self, "peak", self.allocated),
            "empty_cache": lambda: None,
            "current_stream": lambda device=None: self.resolve(self.device if device is None else device),
            "Event": lambda: Event(self),
            "synchronize": self._synchronize,
            "set_sync_debug_mode": lambda mode: setattr(self, "sync_debug_mode", mode),
        }

    def _mps(self):
        generator = torch.Generator()
        return {
            "_get_default_mps_generator": lambda: generator,
            "recommended_max_memory": lambda: self.memory,
            "current_allocated_memory": lambda: self.allocated,
            "driver_allocated_memory": lambda: self.allocated,
            "empty_cache": lambda: None,
            "synchronize": lambda: self._synchronize(),
        }

    def _replacements(self):
        gpu, real_generator, real_autocast = self, torch.Generator, torch.autocast.__init__
        real_start, real_groups = threading.Thread.start, torch._C._group_tensors_by_device_and_dtype

        class Generator(real_generator):
            device = CPU

            def __new__(cls, device="cpu"):
                generator = super().__new__(cls)
                generator.device = gpu.resolve(device)
                return generator

        def autocast(self, device_type, *args, **kwargs):
            real_autocast(self, "cpu", *args, **kwargs)

        def groups(*args):
            found = real_groups(*args).items()
            return {(group[0][0][0].device, dtype): group for (_, dtype), group in found}

        def start(thread):
            def run(work=thread.run):
                with Calls(gpu):
                    work()

            thread.run = run
            real_start(thread)

        idle_stream = SimpleNamespace(is_capturing=lambda: False)
        functions = self._cuda() if self.card.type == "cuda" else self._mps()
        return [
            *((getattr(torch, self.card.type), name, function) for name, function in functions.items()),
            *([(torch.cuda, "is_available", lambda: False)] if self.card.type == "mps" else []),
            (getattr(torch, "accelerator", torch.cpu), "current_stream", lambda *device: idle_stream),
            (torch.backends.mps, "is_available", lambda: self.card.type == "mps"),
            (torch.backends.cudnn, "is_acceptable", lambda tensor: False),
            (torch.version, "cuda", "13.0" if self.card.type == "cuda" else None),
            (torch, "__version__", TorchVersion(self.torch_version or torch.__version__)),
            (torch, "Generator", Generator),
            (torch.autocast, "__init__", autocast),
            (torch._C, "_group_tensors_by_device_and_dtype", groups),
            (threading.Thread, "start", start),
        ]

    def __enter__(self):
        with ExitStack() as stack:
            for owner, name, replacement in self._replacements():
                stack.enter_context(patch.object(owner, name, replacement))
            stack.enter_context(Calls(self))
            self._undo = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._undo.close()
