"""The shortcuts in the networks, against the papers' formulas written as loops."""

import numpy as np
import pytest
import torch
from networks import fedformer, film
from networks.elman import Elman
from networks.from_basicts import MergedInception, TimesNet
from networks.from_pypots import Tcn
from networks.lstnet import LSTNetSkip
from networks.parts import Shape, trend_of
from networks.patchtst import _EncoderLayer
from networks.pypots_modules import pypots
from networks.triformer import patch_sizes
from torch.testing import assert_close


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.mark.parametrize("steps", [3, 40])
def test_the_trend_averages_25_steps_with_the_edges_repeated(steps):
    values = torch.randn(steps)
    expected = np.convolve(np.pad(values.numpy(), 12, "edge"), np.ones(25) / 25, "valid")
    np.testing.assert_allclose(trend_of(values), expected, atol=1e-6)


def test_the_skip_gru_reads_steps_a_period_apart():
    network = LSTNetSkip(Shape(20, 1, 2), 4, 3, 24, 0.0, False, period=4, skip_width=2)
    filtered = torch.randn(15, 5, 4)
    phases = [network.skip_gru(filtered[start::4])[1][0] for start in range(3, 7)]
    assert_close(network.summarise(filtered)[1], torch.cat(phases, 1))


@pytest.mark.parametrize("size", [(1, 20), (3, 7), (12, 12)])
def test_timesnets_one_convolution_is_the_librarys_mean_of_six(size):
    network = TimesNet(Shape(12, 6, 2), 4, 4, layers=1, periods=2, kernels=6, dropout=0).double()
    merged = [module for module in network.modules() if isinstance(module, MergedInception)]
    assert len(merged) == 2
    for layer in merged[0].block.kernels:
        torch.nn.init.normal_(layer.bias)
    images = torch.randn(2, 4, *size, dtype=torch.float64)
    assert_close(merged[0](images), merged[0].block(images))


@pytest.mark.parametrize(("lookback", "kernel"), [(1, 2), (30, 3), (31, 2), (97, 4)])
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_tcns_halved_sequences_end_as_the_librarys_dilated_ones(lookback, kernel):
    network = Tcn(Shape(lookback, 3, 2), 5, kernel, dropout=0).double()
    for weight in network.parameters():
        torch.nn.init.normal_(weight)
    dilated = pypots("tcn").BackboneTCN(2, [5] * len(network.blocks), kernel, 0).double()
    dilated.network.load_state_dict(network.blocks.state_dict())
    past = torch.randn(4, 2, lookback, dtype=torch.float64)
    assert_close(network(past, None), network.head(dilated(past)[..., -1]))


def test_elmans_folded_weights_feed_each_forecast_back():
    network, past = Elman(Shape(9, 4, 3), width=5), torch.randn(2, 3, 9)
    path = past.permute(2, 0, 1)
    for _ in range(4):
        path = torch.cat([path, network.head(network.rnn(path)[1])])
    assert_close(network(past, None), path[9:].permute(1, 2, 0))


def test_patchtsts_layer_is_torchs():
    ours = _EncoderLayer(8, 12, heads=2, dropout=0)
    theirs = torch.nn.TransformerEncoderLayer(8, 2, 12, 0, "gelu", batch_first=True)
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.output, *ours.dense[::3]
    for kind in ("weight", "bias"):
        joined = torch.cat([getattr(projection, kind) for projection in ours.projections])
        setattr(theirs.self_attn, f"in_proj_{kind}", torch.nn.Parameter(joined))
    tokens = torch.randn(3, 5, 8)
    assert_close(ours(tokens), theirs(tokens))


def remember(values, order, span):
    transition, entry = film.legendre_system(order, span)
    memories = [torch.zeros(order, dtype=torch.float64)]
    for value in values:
        memories.append(transition @ memories[-1] + entry * value)
    return torch.stack(memories[1:])


def test_films_one_matrix_is_the_recurrence_and_both_fourier_transforms():
    expert = film._Expert(Shape(20, 6, 1), span=24, order=8, modes=5)
    torch.nn.init.normal_(expert.mixing.weight)
    values = torch.randn(20)
    weights = torch.view_as_complex(
        expert.mixing.weight.T.reshape(8, 5, 2, 8).mT.contiguous()
    ).conj()
    spectrum = torch.fft.rfft(remember(values, 8, 24).float(), dim=0)[:5]
    memory = torch.fft.irfft(torch.einsum("mi,imo->mo", spectrum, weights), 20, dim=0)[-1]
    for rows in (1, 30):
        assert_close(expert(values.expand(rows, -1))[0], memory @ expert.polynomials)


def test_films_polynomials_read_the_latest_steps_back_from_the_memory():
    values = torch.sin(torch.arange(400) / 20)
    expert = film._Expert(Shape(400, 50, 1), span=200, order=32, modes=1)
    recalled = remember(values, 32, 200)[-1].float() @ expert.polynomials
    assert_close(recalled, values[-50:], atol=0.05, rtol=0)


def test_fedformer_puts_each_kept_mode_back_in_its_place():
    modes = fedformer._Modes(width=4, heads=2, chosen=torch.tensor([5, 2]))
    modes.projection = torch.nn.Identity()
    angles = 2 * torch.pi * torch.arange(15)[None, :, None] / 15 + torch.arange(4)
    kept = (2 * angles).sin() + (5 * angles).cos()
    assert_close(modes.invert(modes(kept + (3 * angles).sin()), 15), kept, atol=1e-4, rtol=0)


def test_triformers_patches_shrink_any_lookback_to_one():
    assert [patch_sizes(n) for n in (1, 7, 36)] == [[1], [7], [3, 3, 2, 2]]
