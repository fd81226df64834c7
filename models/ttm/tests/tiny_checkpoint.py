"""Save a small frequency-token TTM with seeded random weights: python tiny_checkpoint.py FOLDER"""

import sys

import torch
from tsfm_public.models import tinytimemixer


def save(folder, architecture="TinyTimeMixerForPrediction", **changes):
    torch.manual_seed(0)
    config = {
        "context_length": 180,
        "prediction_length": 60,
        "patch_length": 18,
        "patch_stride": 18,
        "d_model": 16,
        "num_layers": 1,
        "adaptive_patching_levels": 2,
        "decoder_d_model": 8,
        "decoder_num_layers": 1,
        "resolution_prefix_tuning": True,
        "frequency_token_vocab_size": 10,
    }
    network = getattr(tinytimemixer, architecture)
    network(tinytimemixer.TinyTimeMixerConfig(**config | changes)).save_pretrained(folder)
    return folder


if __name__ == "__main__":
    save(sys.argv[1])
