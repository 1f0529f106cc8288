"""The operators against PyTorch's own, on the CPU executor and on a GPU."""

import fused_kernels
import pytest

torch = pytest.importorskip("torch")
ours = pytest.importorskip("fused_kernels.torch")
F = torch.nn.functional

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
on_each_device = pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
in_each_dtype = pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])


def inputs(shape, device, dtype=torch.float32):
    generator = torch.Generator().manual_seed(sum(shape))
    return [
        torch.randn(it, generator=generator).to(device, dtype).requires_grad_() for it in (shape, shape[-1:], shape)
    ]


def block(x, weight, up):
    return ours.swiglu(ours.rms_norm(x, weight, 1e-5), up)


def reference(x, weight, up):
    return F.silu(F.rms_norm(x, weight.shape, weight, 1e-5)) * up


def with_gradients(function, *arguments):
    out = function(*arguments)
    grad = torch.linspace(-1, 1, out.numel()).bfloat16().to(out).reshape(out.shape)
    return [out.detach(), *torch.autograd.grad(out, arguments, grad)]


@on_each_device
@in_each_dtype
@pytest.mark.parametrize("shape", [(5, 256), (2, 3, 37), (130, 16), (3, 4200), (1, 33000)])
def test_results_and_gradients_are_pytorchs(device, dtype, shape):
    x, weight, up = inputs(shape, device, dtype)
    pairs = [
        (ours.rms_norm, lambda x, weight: F.rms_norm(x, weight.shape, weight, 1e-6), (x, weight)),
        (ours.swiglu, lambda gate, up: F.silu(gate) * up, (x, up)),
    ]
    for function, theirs, arguments in pairs:
        exact = with_gradients(theirs, *(it.detach().double().requires_grad_() for it in arguments))
        torch.testing.assert_close(with_gradients(function, *arguments), [it.to(dtype) for it in exact])


@on_each_device
@pytest.mark.filterwarnings("ignore:.*not a double precision")
def test_gradients_match_finite_differences(device):
    assert torch.autograd.gradcheck(block, inputs((3, 8), device), eps=1e-2, atol=2e-3, rtol=1e-2)


@on_each_device
@in_each_dtype
def test_opcheck(device, dtype):
    x, weight, up = inputs((4, 32), device, dtype)
    for operator, arguments in [("rms_norm", (x, weight, 1e-5)), ("swiglu", (x, up))]:
        verdicts = torch.library.opcheck(getattr(torch.ops.fused_kernels, operator), arguments)
        assert set(verdicts.values()) == {"SUCCESS"}


@needs_gpu
@pytest.mark.parametrize("options", [{"dynamic": True}, {"mode": "reduce-overhead"}])
def test_it_compiles_as_one_graph(options):
    torch.compiler.reset()
    compiled = torch.compile(block, fullgraph=True, **options)
    for rows in (6, 6, 6, 9):
        arguments = inputs((rows, 64), "cuda")
        torch.testing.assert_close(with_gradients(compiled, *arguments), with_gradients(reference, *arguments))


@needs_gpu
def test_a_call_is_queued_on_the_current_stream_and_does_not_wait():
    x, out, side = torch.zeros(1024, device="cuda"), torch.empty(1024, device="cuda"), torch.cuda.Stream()
    fused_kernels.swiglu(x.fill_(0), x, out)
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        torch.cuda._sleep(500_000_000)
        fused_kernels.swiglu(x.fill_(2), x, out)
    assert not side.query()
    side.synchronize()
    torch.testing.assert_close(out, F.silu(x) * x)


@needs_gpu
def test_a_graph_replays_on_new_values():
    arguments, graph = [it.detach() for it in inputs((8, 128), "cuda")], torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out = block(*arguments)
    for _ in range(2):
        arguments[0].normal_()
        graph.replay()
        torch.testing.assert_close(out, reference(*arguments))
